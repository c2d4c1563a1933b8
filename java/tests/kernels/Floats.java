package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Float arithmetic and the exact functions of Math, which must give the JVM's bits. */
public final class Floats {
    private Floats() {}

    public static void floatArithmetic(float[] a, float[] b, float[] out6, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out6[i] = x + y;
            out6[n + i] = x - y;
            out6[2 * n + i] = x / y;
            out6[3 * n + i] = -x;
            out6[4 * n + i] = x - -y;
            out6[5 * n + i] = -(x - y);
        }
    }

    /** No product may fuse, reassociate or fold away. */
    public static void floatProducts(float[] a, float[] b, float[] out9, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out9[i] = x * y;
            out9[n + i] = x * y + x;
            out9[2 * n + i] = y - x * y;
            out9[3 * n + i] = x * x - y * y;
            out9[4 * n + i] = x * 0.0f;
            out9[5 * n + i] = x * 1.0f;
            out9[6 * n + i] = x * -1.0f;
            out9[7 * n + i] = x * 2.0f;
            out9[8 * n + i] = x * 3.0f * 5.0f;
        }
    }

    public static void floatRemainder(float[] a, float[] b, float[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out3[i] = x % y;
            out3[n + i] = x % 1.0f;
            out3[2 * n + i] = x % -2.5f;
        }
    }

    public static void floatFalseIdentities(float[] a, float[] out11, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            out11[i] = x + 0.0f;
            out11[n + i] = x + -0.0f;
            out11[2 * n + i] = 0.0f - x;
            out11[3 * n + i] = x - x;
            out11[4 * n + i] = x / x;
            out11[5 * n + i] = x + 1.0f - 1.0f;
            out11[6 * n + i] = x / 3.0f;
            out11[7 * n + i] = x / 0.0f;
            out11[8 * n + i] = x == x ? 1 : 0;
            out11[9 * n + i] = x == 0.0f ? 0.0f : x;
            out11[10 * n + i] = x < 0.0f ? -x : x;
        }
    }

    public static void floatComparisons(float[] a, float[] b, boolean[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out14[i] = x < y;
            out14[n + i] = x <= y;
            out14[2 * n + i] = x > y;
            out14[3 * n + i] = x >= y;
            out14[4 * n + i] = x == y;
            out14[5 * n + i] = x != y;
            out14[6 * n + i] = !(x < y);
            out14[7 * n + i] = !(x <= y);
            out14[8 * n + i] = !(x > y);
            out14[9 * n + i] = !(x >= y);
            out14[10 * n + i] = x < y || x > y;
            out14[11 * n + i] = Float.isNaN(x);
            out14[12 * n + i] = Float.isInfinite(x);
            out14[13 * n + i] = Float.isFinite(x);
        }
    }

    public static void floatFunctions(float[] a, float[] b, float[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out14[i] = Math.min(x, y);
            out14[n + i] = Math.max(x, y);
            out14[2 * n + i] = x < y ? x : y;
            out14[3 * n + i] = x > y ? x : y;
            out14[4 * n + i] = Math.max(x, 0.0f);
            out14[5 * n + i] = Math.min(x, -0.0f);
            out14[6 * n + i] = Math.abs(x);
            out14[7 * n + i] = Math.signum(x);
            out14[8 * n + i] = Math.copySign(x, y == y ? y : 1);
            out14[9 * n + i] = (float) Math.sqrt(x);
            out14[10 * n + i] = (float) Math.floor(x);
            out14[11 * n + i] = (float) Math.ceil(x);
            out14[12 * n + i] = (float) Math.rint(x);
            out14[13 * n + i] = Float.compare(x, y);
        }
    }

    public static void floatNeighbours(float[] a, float[] b, float[] out5, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out5[i] = Math.nextUp(x);
            out5[n + i] = Math.nextDown(x);
            out5[2 * n + i] = Math.nextAfter(x, y);
            out5[3 * n + i] = Math.ulp(x);
            out5[4 * n + i] = Math.getExponent(x);
        }
    }

    /** The test for -0.0 differs because PoCL 3.1 miscompiles {@code x > 0 ? -0.0 : x}. */
    public static void floatLiterals(float[] a, float[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            out8[i] = x > 0 ? Float.NaN : x;
            out8[n + i] = x > 0 ? Float.NEGATIVE_INFINITY : x;
            out8[2 * n + i] = x > 0 ? Float.MIN_VALUE : x;
            out8[3 * n + i] = x > 0 ? Float.MAX_VALUE : x;
            out8[4 * n + i] = x > 1 ? -0.0f : x;
            out8[5 * n + i] = x > 0 ? 0.1f : x;
            out8[6 * n + i] = x > 0 ? 1.0e10f : x;
            out8[7 * n + i] = x > 0 ? 16777216.0f : x;
        }
    }

    public static void doubleArithmetic(double[] a, double[] b, double[] out6, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out6[i] = x + y;
            out6[n + i] = x - y;
            out6[2 * n + i] = x / y;
            out6[3 * n + i] = -x;
            out6[4 * n + i] = x - -y;
            out6[5 * n + i] = -(x - y);
        }
    }

    /** No product may fuse, reassociate or fold away. */
    public static void doubleProducts(double[] a, double[] b, double[] out9, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out9[i] = x * y;
            out9[n + i] = x * y + x;
            out9[2 * n + i] = y - x * y;
            out9[3 * n + i] = x * x - y * y;
            out9[4 * n + i] = x * 0.0;
            out9[5 * n + i] = x * 1.0;
            out9[6 * n + i] = x * -1.0;
            out9[7 * n + i] = x * 2.0;
            out9[8 * n + i] = x * 3.0 * 5.0;
        }
    }

    public static void doubleRemainder(double[] a, double[] b, double[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out3[i] = x % y;
            out3[n + i] = x % 1.0;
            out3[2 * n + i] = x % -2.5;
        }
    }

    public static void doubleFalseIdentities(double[] a, double[] out11, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out11[i] = x + 0.0;
            out11[n + i] = x + -0.0;
            out11[2 * n + i] = 0.0 - x;
            out11[3 * n + i] = x - x;
            out11[4 * n + i] = x / x;
            out11[5 * n + i] = x + 1.0 - 1.0;
            out11[6 * n + i] = x / 3.0;
            out11[7 * n + i] = x / 0.0;
            out11[8 * n + i] = x == x ? 1 : 0;
            out11[9 * n + i] = x == 0.0 ? 0.0 : x;
            out11[10 * n + i] = x < 0.0 ? -x : x;
        }
    }

    public static void doubleComparisons(double[] a, double[] b, boolean[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out14[i] = x < y;
            out14[n + i] = x <= y;
            out14[2 * n + i] = x > y;
            out14[3 * n + i] = x >= y;
            out14[4 * n + i] = x == y;
            out14[5 * n + i] = x != y;
            out14[6 * n + i] = !(x < y);
            out14[7 * n + i] = !(x <= y);
            out14[8 * n + i] = !(x > y);
            out14[9 * n + i] = !(x >= y);
            out14[10 * n + i] = x < y || x > y;
            out14[11 * n + i] = Double.isNaN(x);
            out14[12 * n + i] = Double.isInfinite(x);
            out14[13 * n + i] = Double.isFinite(x);
        }
    }

    public static void doubleFunctions(double[] a, double[] b, double[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out14[i] = Math.min(x, y);
            out14[n + i] = Math.max(x, y);
            out14[2 * n + i] = x < y ? x : y;
            out14[3 * n + i] = x > y ? x : y;
            out14[4 * n + i] = Math.max(x, 0.0);
            out14[5 * n + i] = Math.min(x, -0.0);
            out14[6 * n + i] = Math.abs(x);
            out14[7 * n + i] = Math.signum(x);
            out14[8 * n + i] = Math.copySign(x, y == y ? y : 1);
            out14[9 * n + i] = Math.sqrt(x);
            out14[10 * n + i] = Math.floor(x);
            out14[11 * n + i] = Math.ceil(x);
            out14[12 * n + i] = Math.rint(x);
            out14[13 * n + i] = Double.compare(x, y);
        }
    }

    public static void doubleNeighbours(double[] a, double[] b, double[] out5, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out5[i] = Math.nextUp(x);
            out5[n + i] = Math.nextDown(x);
            out5[2 * n + i] = Math.nextAfter(x, y);
            out5[3 * n + i] = Math.ulp(x);
            out5[4 * n + i] = Math.getExponent(x);
        }
    }

    public static void doubleLiterals(double[] a, double[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out8[i] = x > 0 ? Double.NaN : x;
            out8[n + i] = x > 0 ? Double.NEGATIVE_INFINITY : x;
            out8[2 * n + i] = x > 0 ? Double.MIN_VALUE : x;
            out8[3 * n + i] = x > 0 ? Double.MAX_VALUE : x;
            out8[4 * n + i] = x > 1 ? -0.0 : x;
            out8[5 * n + i] = x > 0 ? 0.1 : x;
            out8[6 * n + i] = x > 0 ? 1.0e100 : x;
            out8[7 * n + i] = x > 0 ? 0.1 + 0.2 : x;
        }
    }

    public static void angles(double[] a, double[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out4[i] = Math.toRadians(x);
            out4[n + i] = Math.toDegrees(x);
            out4[2 * n + i] = x * Math.PI;
            out4[3 * n + i] = x + Math.E;
        }
    }

    public static void ieeeRemainder(double[] a, double[] b, double[] out2, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            double y = b[i];
            out2[i] = Math.IEEEremainder(x, y);
            out2[n + i] = Math.IEEEremainder(x, 2);
        }
    }

    public static void scaleByPowersOfTwo(double[] a, int[] exponents, double[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out4[i] = Math.scalb(x, exponents[i]);
            out4[n + i] = Math.scalb((float) x, exponents[i]);
            out4[2 * n + i] = Math.scalb(x, exponents[i] % 2200);
            out4[3 * n + i] = Math.scalb(x, -1030 - i % 50);
        }
    }

    /** Arithmetic that the source does in double stays in double. */
    public static void widenedFloats(float[] a, float[] b, float[] out5, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out5[i] = (float) ((double) x + y);
            out5[n + i] = (float) ((double) x / y);
            out5[2 * n + i] = (float) (x + 0.1);
            out5[3 * n + i] = (float) ((double) x + y + x);
            out5[4 * n + i] = (float) (1 / Math.sqrt(x));
        }
    }
}
