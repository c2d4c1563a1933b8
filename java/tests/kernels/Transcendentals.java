package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.math.TornadoMath;

/** Each result is one function's, stored as it is, so that its error bound applies. */
public final class Transcendentals {
    private Transcendentals() {}

    public static void exp(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.exp(x[i]);
            single[i] = (float) Math.exp(single[i]);
        }
    }

    public static void expm1(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.expm1(x[i]);
            single[i] = (float) Math.expm1(single[i]);
        }
    }

    public static void log(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.log(x[i]);
            single[i] = (float) Math.log(single[i]);
        }
    }

    public static void log10(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.log10(x[i]);
            single[i] = (float) Math.log10(single[i]);
        }
    }

    public static void log1p(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.log1p(x[i]);
            single[i] = (float) Math.log1p(single[i]);
        }
    }

    public static void sin(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.sin(x[i]);
            single[i] = (float) Math.sin(single[i]);
        }
    }

    public static void cos(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.cos(x[i]);
            single[i] = (float) Math.cos(single[i]);
        }
    }

    public static void tan(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.tan(x[i]);
            single[i] = (float) Math.tan(single[i]);
        }
    }

    public static void asin(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.asin(x[i]);
            single[i] = (float) Math.asin(single[i]);
        }
    }

    public static void acos(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.acos(x[i]);
            single[i] = (float) Math.acos(single[i]);
        }
    }

    public static void atan(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.atan(x[i]);
            single[i] = (float) Math.atan(single[i]);
        }
    }

    public static void sinh(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.sinh(x[i]);
            single[i] = (float) Math.sinh(single[i]);
        }
    }

    public static void cosh(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.cosh(x[i]);
            single[i] = (float) Math.cosh(single[i]);
        }
    }

    public static void tanh(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.tanh(x[i]);
            single[i] = (float) Math.tanh(single[i]);
        }
    }

    public static void cbrt(double[] x, float[] single) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.cbrt(x[i]);
            single[i] = (float) Math.cbrt(single[i]);
        }
    }

    public static void pow(double[] x, double[] y, float[] singleX, float[] singleY) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.pow(x[i], y[i]);
            singleX[i] = (float) Math.pow(singleX[i], singleY[i]);
        }
    }

    public static void atan2(double[] x, double[] y, float[] singleX, float[] singleY) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.atan2(x[i], y[i]);
            singleX[i] = (float) Math.atan2(singleX[i], singleY[i]);
        }
    }

    public static void hypot(double[] x, double[] y, float[] singleX, float[] singleY) {
        for (@Parallel int i = 0; i < x.length; i++) {
            x[i] = Math.hypot(x[i], y[i]);
            singleX[i] = (float) Math.hypot(singleX[i], singleY[i]);
        }
    }

    /** Peepholes must keep the special cases: pow(-0.0, 0.5) is not sqrt(-0.0). */
    public static void constantPowers(double[] a, double[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out8[i] = Math.pow(x, 0);
            out8[n + i] = Math.pow(x, 1);
            out8[2 * n + i] = Math.pow(x, 2);
            out8[3 * n + i] = Math.pow(x, -1);
            out8[4 * n + i] = Math.pow(x, 0.5);
            out8[5 * n + i] = Math.pow(x, 3);
            out8[6 * n + i] = Math.pow(2, x);
            out8[7 * n + i] = Math.pow(1, x);
        }
    }

    public static void tornadoMath(float[] a, float[] b, float[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            float y = b[i];
            out8[i] = TornadoMath.sin(x);
            out8[n + i] = TornadoMath.cos(x);
            out8[2 * n + i] = TornadoMath.tanh(x);
            out8[3 * n + i] = TornadoMath.pow(x, y);
            out8[4 * n + i] = TornadoMath.floor(x);
            out8[5 * n + i] = TornadoMath.abs(x);
            out8[6 * n + i] = TornadoMath.min(x, y);
            out8[7 * n + i] = TornadoMath.max(x, y);
        }
    }
}
