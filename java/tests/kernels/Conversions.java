package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.ByteArray;
import uk.ac.manchester.tornado.api.types.arrays.CharArray;
import uk.ac.manchester.tornado.api.types.arrays.DoubleArray;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.LongArray;
import uk.ac.manchester.tornado.api.types.arrays.ShortArray;

/** Every conversion between primitive types, and arrays and scalars of the narrow ones. */
public final class Conversions {
    private Conversions() {}

    public static void intToIntegers(int[] a, long[] out5, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            out5[i] = (byte) x;
            out5[n + i] = (short) x;
            out5[2 * n + i] = (char) x;
            out5[3 * n + i] = x;
            out5[4 * n + i] = Integer.toUnsignedLong(x);
        }
    }

    public static void intToFloats(int[] a, double[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            out4[i] = (float) x;
            out4[n + i] = x;
            out4[2 * n + i] = Float.intBitsToFloat(x);
            out4[3 * n + i] = (int) (float) x;
        }
    }

    public static void longToIntegers(long[] a, long[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            out4[i] = (byte) x;
            out4[n + i] = (short) x;
            out4[2 * n + i] = (char) x;
            out4[3 * n + i] = (int) x;
        }
    }

    public static void longToFloats(long[] a, double[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            out4[i] = (float) x;
            out4[n + i] = (double) x;
            out4[2 * n + i] = Double.longBitsToDouble(x);
            out4[3 * n + i] = (long) (double) x;
        }
    }

    public static void floatToIntegers(float[] a, long[] out7, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            out7[i] = (byte) x;
            out7[n + i] = (short) x;
            out7[2 * n + i] = (char) x;
            out7[3 * n + i] = (int) x;
            out7[4 * n + i] = (long) x;
            out7[5 * n + i] = Math.round(x);
            out7[6 * n + i] = Float.floatToIntBits(x);
        }
    }

    public static void floatToFloats(float[] a, double[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = a[i];
            out3[i] = x;
            out3[n + i] = (float) (int) x;
            out3[2 * n + i] = (float) (long) x;
        }
    }

    public static void doubleToIntegers(double[] a, long[] out7, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out7[i] = (byte) x;
            out7[n + i] = (short) x;
            out7[2 * n + i] = (char) x;
            out7[3 * n + i] = (int) x;
            out7[4 * n + i] = (long) x;
            out7[5 * n + i] = Math.round(x);
            out7[6 * n + i] = Double.doubleToLongBits(x);
        }
    }

    public static void doubleToFloats(double[] a, double[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double x = a[i];
            out3[i] = (float) x;
            out3[n + i] = (int) x;
            out3[2 * n + i] = (long) x;
        }
    }

    public static void bytePromotion(byte[] a, byte[] b, int[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            byte x = a[i];
            byte y = b[i];
            out10[i] = x + y;
            out10[n + i] = x * y;
            out10[2 * n + i] = -x;
            out10[3 * n + i] = x >> y;
            out10[4 * n + i] = x >>> 1;
            out10[5 * n + i] = x / (y | 1);
            out10[6 * n + i] = x < y ? 1 : 0;
            out10[7 * n + i] = Math.max(x, y);
            out10[8 * n + i] = (char) x;
            out10[9 * n + i] = (int) ((float) x / 2);
        }
    }

    public static void byteInPlace(byte[] a, byte[] b, byte k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += b[i] * k;
            b[i] >>>= 3;
            if (a[i]++ < k) {
                b[i] ^= a[i];
            }
        }
    }

    public static void shortPromotion(short[] a, short[] b, int[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            short x = a[i];
            short y = b[i];
            out10[i] = x + y;
            out10[n + i] = x * y;
            out10[2 * n + i] = -x;
            out10[3 * n + i] = x >> y;
            out10[4 * n + i] = x >>> 1;
            out10[5 * n + i] = x / (y | 1);
            out10[6 * n + i] = x < y ? 1 : 0;
            out10[7 * n + i] = Math.max(x, y);
            out10[8 * n + i] = (byte) x;
            out10[9 * n + i] = (int) ((float) x / 2);
        }
    }

    public static void shortInPlace(short[] a, short[] b, short k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += b[i] * k;
            b[i] >>>= 3;
            if (a[i]++ < k) {
                b[i] ^= a[i];
            }
        }
    }

    public static void charPromotion(char[] a, char[] b, int[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            char x = a[i];
            char y = b[i];
            out10[i] = x + y;
            out10[n + i] = x * y;
            out10[2 * n + i] = -x;
            out10[3 * n + i] = x >> y;
            out10[4 * n + i] = x >>> 1;
            out10[5 * n + i] = x / (y | 1);
            out10[6 * n + i] = x < y ? 1 : 0;
            out10[7 * n + i] = Math.max(x, y);
            out10[8 * n + i] = (short) x;
            out10[9 * n + i] = (int) ((float) x / 2);
        }
    }

    public static void charInPlace(char[] a, char[] b, char k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += b[i] * k;
            b[i] >>>= 3;
            if (a[i]++ < k) {
                b[i] ^= a[i];
            }
        }
    }

    public static void booleans(boolean[] a, boolean[] b, boolean flag, boolean[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            boolean x = a[i];
            boolean y = b[i];
            out8[i] = x & y;
            out8[n + i] = x | y;
            out8[2 * n + i] = x ^ y;
            out8[3 * n + i] = !x;
            out8[4 * n + i] = x == y;
            out8[5 * n + i] = x && flag || y;
            out8[6 * n + i] = flag ? x : !y;
            out8[7 * n + i] = flag;
        }
    }

    public static void everyScalar(
            boolean z, byte b, short s, char c, int k, long l, float f, double d,
            double[] out8, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out8[i] = z ? i : -i;
            out8[n + i] = b + i;
            out8[2 * n + i] = s + i;
            out8[3 * n + i] = c + i;
            out8[4 * n + i] = k + i;
            out8[5 * n + i] = l + i;
            out8[6 * n + i] = f + i;
            out8[7 * n + i] = d + i;
        }
    }

    /** Each array is read at its own width, and written from a wider or narrower one. */
    public static void everyNativeArray(
            ByteArray b, CharArray c, ShortArray s, IntArray k, LongArray l, FloatArray f,
            DoubleArray d) {
        for (@Parallel int i = 0; i < b.getSize(); i++) {
            double first = d.get(i);
            d.set(i, f.get(i));
            f.set(i, l.get(i));
            l.set(i, k.get(i) + (long) d.getSize());
            k.set(i, s.get(i) + c.get(i) + b.get(i));
            s.set(i, (short) c.get(i));
            c.set(i, (char) b.get(i));
            b.set(i, (byte) first);
        }
    }
}
