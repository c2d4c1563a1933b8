package uk.ac.manchester.tornado.api.common;

/** Stand-in: a call of a vendor's library. */
public class LibraryTaskDescriptor {}
