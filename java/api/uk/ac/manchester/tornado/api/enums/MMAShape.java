package uk.ac.manchester.tornado.api.enums;

/** The rows and columns of a warp's product, and the length of its sums. */
public enum MMAShape { M16N8K16, M16N8K32 }
