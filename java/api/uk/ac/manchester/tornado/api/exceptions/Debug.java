package uk.ac.manchester.tornado.api.exceptions;

/** Output from a kernel. */
public final class Debug {
    private Debug() {}

    /** On a device, the format is that of OpenCL C. */
    public static void printf(String format, Object... arguments) {
        System.out.printf(format, arguments);
    }
}
