package cli;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Kernels that tc must refuse. The tests find each place by the comment on its line. */
public final class Refused {
    private static int[] kept;

    private Refused() {}

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); // recursive call
    }

    public static void recursion(int[] values) {
        for (@Parallel int i = 0; i < values.length; i++) {
            values[i] = fibonacci(values[i]); // call of the recursive method
        }
    }

    public static void escapingAllocation(int[] values) {
        kept = new int[] {values[0]}; // escape
    }

    private static native int outside(int value);

    public static void nativeCall(int[] values) {
        values[0] = outside(values[0]); // native call
    }

    public static void doubles(float[] values) {
        for (@Parallel int i = 0; i < values.length; i++) {
            values[i] = (float) (values[i] * 0.1 + 0.3); // double arithmetic
        }
    }
}
