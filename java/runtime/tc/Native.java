package tc;

import java.io.File;
import java.net.URISyntaxException;
import java.security.CodeSource;
import java.util.List;
import uk.ac.manchester.tornado.api.exceptions.TornadoAPIException;

/**
 * tc's C library. Each method is the function of the like name in {@code tc_host.h}, and throws
 * where that gives an error. A {@code long} that stands for an object must be a live one.
 */
final class Native {
    /** The oldest {@code tc_host_version} that has all these methods. */
    private static final int VERSION = 3;

    // The header's constants.
    static final int STRICT_FP = 1;
    static final int UNCHECKED = 2;
    static final int PARTIAL_GROUPS = 8;
    static final int PARAM_SCALAR = 1;
    static final int TYPE_F16 = 10;
    static final int ARG_INT = 1;
    static final int ARG_FLOAT = 3;
    static final int ARG_OUTPUT = 5;
    static final int ARG_BUFFER = 6;
    /** A {@code tc_arg} as longs: its kind, value, offset and size. */
    static final int ARG_LONGS = 4;
    /** A {@code tc_grid} as longs: its dimensions, and three each of size, group and offset. */
    static final int GRID_LONGS = 10;

    private static boolean isLoaded;

    private Native() {}

    /** Comes before any other method. */
    static synchronized void load() {
        if (isLoaded) {
            return;
        }
        try {
            String named = System.getProperty("tc.library");
            File file = named != null ? new File(named) : besideTheJar();
            if (file != null) {
                System.load(file.getAbsolutePath());
            } else {
                System.loadLibrary("tc_host");
            }
            if (version() < VERSION) {
                throw new UnsatisfiedLinkError("it is older than tc.jar");
            }
        } catch (UnsatisfiedLinkError error) {
            throw new TornadoAPIException(Failures.text("TC-E1001", "cannot load tc's library: " + error.getMessage(),
                    "put " + System.mapLibraryName("tc_host") + " beside tc.jar, or name it with -Dtc.library=FILE"));
        }
        isLoaded = true;
    }

    private static File besideTheJar() {
        CodeSource source = Native.class.getProtectionDomain().getCodeSource();
        try {
            File folder = source == null ? null : new File(source.getLocation().toURI()).getParentFile();
            for (String way : new String[] {"", "../../lib/"}) {
                File file = new File(folder, way + System.mapLibraryName("tc_host"));
                if (folder != null && file.isFile()) {
                    return file;
                }
            }
            return null;
        } catch (URISyntaxException | IllegalArgumentException notAFile) {
            return null;
        }
    }

    /** The library calls this for each error. */
    private static void fail(String code, String text) {
        throw Failures.of(code, text);
    }

    private static native int version();

    static native String deviceNameAt(int index);

    static native long deviceOpen(String name);

    static native String deviceName(long device);

    static native String deviceWarning(long device, int index);

    static native String deviceDescription(long device);

    /** Whether it is a GPU and has doubles, and its limits on a group, on local memory and on a buffer. */
    static native long[] deviceFacts(long device);

    static native long bufferNew(long device, long size);

    static native void bufferWrite(long buffer, long offset, long from, long size);

    static native void bufferRead(long buffer, long offset, long into, long size);

    /** {@code from} is an array of numbers that has at least {@code size} bytes. */
    static native void bufferWriteArray(long buffer, long offset, Object from, long size);

    static native void bufferReadArray(long buffer, long offset, Object into, long size);

    static native void bufferCopy(long to, long from, long size);

    static native void bufferFree(long buffer);

    /** Compiles a method of a module that {@code answers} stands behind. */
    static native long kernelCompile(long device, String owner, String method, int flags, Answers answers);

    static native boolean kernelTakesGrid(long kernel);

    static native String kernelPath(long kernel, int index);

    /** Its kind, its type and whether it is written. */
    static native long[] kernelParam(long kernel, int index);

    static native long kernelReport(long kernel);

    static native void kernelFree(long kernel);

    static native String reportWarning(long report, int index);

    static native String reportRemark(long report, int index);

    static native String reportSource(long report);

    static native void reportFree(long report);

    static native long sequenceNew(long device);

    static native void sequenceLaunch(long sequence, long kernel, long[] grid, long[] args);

    static native void sequenceWrite(long sequence, long buffer, long offset, long from, long size);

    static native void sequenceRead(long sequence, long buffer, long offset, long into, long size);

    static native void sequenceRun(long sequence);

    /** Gives the nanoseconds of each command. */
    static native long[] sequenceRunTimed(long sequence);

    static native void sequenceFree(long sequence);

    /** Adds the class, name and descriptor of each field and method that the code of a class names. */
    static native void membersNamedBy(Class<?> lambda, List<String[]> members);
}
