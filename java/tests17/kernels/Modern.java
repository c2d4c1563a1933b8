package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Syntax and library methods that came after Java 8. */
public final class Modern {
    private Modern() {}

    public static void fusedMultiplyAdd(
            float[] a, float[] b, float[] c, double[] x, double[] y, double[] z) {
        for (@Parallel int i = 0; i < a.length; i++) {
            a[i] = Math.fma(a[i], b[i], c[i]);
            x[i] = Math.fma(x[i], y[i], z[i]);
        }
    }

    public static void wideProducts(long[] a, long[] b, long[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out3[i] = Math.multiplyHigh(a[i], b[i]);
            out3[n + i] = Math.multiplyFull((int) a[i], (int) b[i]);
            out3[2 * n + i] = Math.floorMod(a[i], 7);
        }
    }

    public static void unsignedNarrow(short[] a, short[] b, int[] out) {
        for (@Parallel int i = 0; i < a.length; i++) {
            out[i] = Short.compareUnsigned(a[i], b[i]) * 3
                    + Byte.compareUnsigned((byte) a[i], (byte) b[i]);
        }
    }

    /** The operand stack is not empty while the switch and its loop run. */
    public static void switchExpression(int[] small, int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += 3 * switch (small[i]) {
                case 0, 7 -> i;
                case 1, 2, 3 -> {
                    int sum = 0;
                    for (int j = 0; j < small[i]; j++) {
                        sum += a[i] >> j;
                    }
                    yield sum;
                }
                default -> Nested.twice(a[i]);
            };
        }
    }

    private static final class Nested {
        private static int twice(int x) {
            return 2 * x;
        }
    }
}
