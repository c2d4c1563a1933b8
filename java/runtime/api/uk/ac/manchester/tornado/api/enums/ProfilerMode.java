package uk.ac.manchester.tornado.api.enums;

/** Stand-in: whether the profiler prints. */
public enum ProfilerMode { CONSOLE, SILENT }
