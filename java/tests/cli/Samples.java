package cli;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Kernels that show what the command line passed to them. */
public final class Samples {
    private Samples() {}

    public static void scalars(
            boolean flag, byte b, short s, char c, int i, long l, float f, double d,
            long[] integers, double[] floats) {
        integers[0] = flag ? 1 : 0;
        integers[1] = b;
        integers[2] = s;
        integers[3] = c;
        integers[4] = i;
        integers[5] = l;
        floats[0] = f;
        floats[1] = d;
    }

    public static void ids(KernelContext context, int[] ids, int[] groupSize) {
        ids[context.globalIdx] = context.globalIdx + 1;
        if (context.groupIdx == 0 && context.localIdx == 0) {
            groupSize[0] = context.localGroupSizeX;
        }
    }

    public static void multiplyAdd(float a, float b, float c, float[] result) {
        result[0] = a * b + c;
    }

    /** Compiles only once `count` is a constant. */
    public static void reverse(int count, int[] values) {
        int[] copy = new int[count];
        for (int i = 0; i < count; i++) {
            copy[i] = values[i];
        }
        for (int i = 0; i < count; i++) {
            values[i] = copy[count - 1 - i];
        }
    }

    public static void runningSum(int[] values) {
        int sum = 0;
        for (@Parallel int i = 0; i < values.length; i++) {
            sum += values[i];
            values[i] = sum;
        }
    }
}
