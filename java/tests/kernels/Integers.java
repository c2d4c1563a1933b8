package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Integer arithmetic, which wraps, and the bit functions of Integer and Long. */
public final class Integers {
    private Integers() {}

    public static void intArithmetic(int[] a, int[] b, int[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = b[i];
            out10[i] = x + y;
            out10[n + i] = x - y;
            out10[2 * n + i] = x * y;
            out10[3 * n + i] = -x;
            out10[4 * n + i] = x & y;
            out10[5 * n + i] = x | y;
            out10[6 * n + i] = x ^ y;
            out10[7 * n + i] = ~x;
            out10[8 * n + i] = x - -1;
            out10[9 * n + i] = (x + y) * (y + x);
        }
    }

    public static void intDivision(int[] a, int[] nonzero, int[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = nonzero[i];
            out4[i] = x / y;
            out4[n + i] = x % y;
            out4[2 * n + i] = Math.floorDiv(x, y);
            out4[3 * n + i] = Math.floorMod(x, y);
        }
    }

    public static void intDivisionByConstants(int[] a, int[] out15, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            out15[i] = x / 1;
            out15[n + i] = x / -1;
            out15[2 * n + i] = x % -1;
            out15[3 * n + i] = x / 2;
            out15[4 * n + i] = x % 2;
            out15[5 * n + i] = x / -8;
            out15[6 * n + i] = x % -8;
            out15[7 * n + i] = x / 3;
            out15[8 * n + i] = x / 7;
            out15[9 * n + i] = x % 7;
            out15[10 * n + i] = x / -1000;
            out15[11 * n + i] = x % 641;
            out15[12 * n + i] = x / Integer.MIN_VALUE;
            out15[13 * n + i] = x % Integer.MIN_VALUE;
            out15[14 * n + i] = x / Integer.MAX_VALUE;
        }
    }

    public static void intShifts(int[] a, int[] counts, int[] out12, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int count = counts[i];
            out12[i] = x << count;
            out12[n + i] = x >> count;
            out12[2 * n + i] = x >>> count;
            out12[3 * n + i] = x << 31;
            out12[4 * n + i] = x >> 32;
            out12[5 * n + i] = x >>> 33;
            out12[6 * n + i] = x << 63;
            out12[7 * n + i] = x >>> 64;
            out12[8 * n + i] = x >> -1;
            out12[9 * n + i] = x << 24 >> 24;
            out12[10 * n + i] = x >>> 20 >>> 20;
            out12[11 * n + i] = x << 40 << 40;
        }
    }

    /** The last four are where C, without wrapping, would fold to something else. */
    public static void intComparisons(int[] a, int[] b, boolean[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = b[i];
            out10[i] = x < y;
            out10[n + i] = x <= y;
            out10[2 * n + i] = x > y;
            out10[3 * n + i] = x >= y;
            out10[4 * n + i] = x == y;
            out10[5 * n + i] = x != y;
            out10[6 * n + i] = x + 1 > x;
            out10[7 * n + i] = x - y < 0;
            out10[8 * n + i] = -x < 0;
            out10[9 * n + i] = x * 2 / 2 == x;
        }
    }

    public static void intFunctions(int[] a, int[] b, int[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = b[i];
            out14[i] = Math.abs(x);
            out14[n + i] = Math.min(x, y);
            out14[2 * n + i] = Math.max(x, y);
            out14[3 * n + i] = Integer.signum(x);
            out14[4 * n + i] = Integer.compare(x, y);
            out14[5 * n + i] = Integer.bitCount(x);
            out14[6 * n + i] = Integer.numberOfLeadingZeros(x);
            out14[7 * n + i] = Integer.numberOfTrailingZeros(x);
            out14[8 * n + i] = Integer.rotateLeft(x, y);
            out14[9 * n + i] = Integer.rotateRight(x, y);
            out14[10 * n + i] = Integer.highestOneBit(x);
            out14[11 * n + i] = Integer.lowestOneBit(x);
            out14[12 * n + i] = Integer.reverse(x);
            out14[13 * n + i] = Integer.reverseBytes(x);
        }
    }

    public static void intUnsigned(int[] a, int[] nonzero, int[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = nonzero[i];
            out3[i] = Integer.divideUnsigned(x, y);
            out3[n + i] = Integer.remainderUnsigned(x, y);
            out3[2 * n + i] = Integer.compareUnsigned(x, y);
        }
    }

    public static void longArithmetic(long[] a, long[] b, long[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            long y = b[i];
            out10[i] = x + y;
            out10[n + i] = x - y;
            out10[2 * n + i] = x * y;
            out10[3 * n + i] = -x;
            out10[4 * n + i] = x & y;
            out10[5 * n + i] = x | y;
            out10[6 * n + i] = x ^ y;
            out10[7 * n + i] = ~x;
            out10[8 * n + i] = x - -1;
            out10[9 * n + i] = (x + y) * (y + x);
        }
    }

    public static void longDivision(long[] a, long[] nonzero, long[] out4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            long y = nonzero[i];
            out4[i] = x / y;
            out4[n + i] = x % y;
            out4[2 * n + i] = Math.floorDiv(x, y);
            out4[3 * n + i] = Math.floorMod(x, y);
        }
    }

    public static void longDivisionByConstants(long[] a, long[] out15, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            out15[i] = x / 1;
            out15[n + i] = x / -1;
            out15[2 * n + i] = x % -1;
            out15[3 * n + i] = x / 2;
            out15[4 * n + i] = x % 2;
            out15[5 * n + i] = x / -8;
            out15[6 * n + i] = x % -8;
            out15[7 * n + i] = x / 3;
            out15[8 * n + i] = x / 7;
            out15[9 * n + i] = x % 7;
            out15[10 * n + i] = x / -1000;
            out15[11 * n + i] = x % 641;
            out15[12 * n + i] = x / Long.MIN_VALUE;
            out15[13 * n + i] = x % Long.MIN_VALUE;
            out15[14 * n + i] = x / Long.MAX_VALUE;
        }
    }

    public static void longShifts(long[] a, int[] counts, long[] out12, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            int count = counts[i];
            out12[i] = x << count;
            out12[n + i] = x >> count;
            out12[2 * n + i] = x >>> count;
            out12[3 * n + i] = x << 31;
            out12[4 * n + i] = x >> 32;
            out12[5 * n + i] = x >>> 33;
            out12[6 * n + i] = x << 63;
            out12[7 * n + i] = x >>> 64;
            out12[8 * n + i] = x >> -1;
            out12[9 * n + i] = x << 24 >> 24;
            out12[10 * n + i] = x >>> 20 >>> 20;
            out12[11 * n + i] = x << 40 << 40;
        }
    }

    /** The last four are where C, without wrapping, would fold to something else. */
    public static void longComparisons(long[] a, long[] b, boolean[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            long y = b[i];
            out10[i] = x < y;
            out10[n + i] = x <= y;
            out10[2 * n + i] = x > y;
            out10[3 * n + i] = x >= y;
            out10[4 * n + i] = x == y;
            out10[5 * n + i] = x != y;
            out10[6 * n + i] = x + 1 > x;
            out10[7 * n + i] = x - y < 0;
            out10[8 * n + i] = -x < 0;
            out10[9 * n + i] = x * 2 / 2 == x;
        }
    }

    public static void longFunctions(long[] a, long[] b, long[] out14, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            long y = b[i];
            out14[i] = Math.abs(x);
            out14[n + i] = Math.min(x, y);
            out14[2 * n + i] = Math.max(x, y);
            out14[3 * n + i] = Long.signum(x);
            out14[4 * n + i] = Long.compare(x, y);
            out14[5 * n + i] = Long.bitCount(x);
            out14[6 * n + i] = Long.numberOfLeadingZeros(x);
            out14[7 * n + i] = Long.numberOfTrailingZeros(x);
            out14[8 * n + i] = Long.rotateLeft(x, (int) y);
            out14[9 * n + i] = Long.rotateRight(x, (int) y);
            out14[10 * n + i] = Long.highestOneBit(x);
            out14[11 * n + i] = Long.lowestOneBit(x);
            out14[12 * n + i] = Long.reverse(x);
            out14[13 * n + i] = Long.reverseBytes(x);
        }
    }

    public static void longUnsigned(long[] a, long[] nonzero, long[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            long y = nonzero[i];
            out3[i] = Long.divideUnsigned(x, y);
            out3[n + i] = Long.remainderUnsigned(x, y);
            out3[2 * n + i] = Long.compareUnsigned(x, y);
        }
    }

    /** The same operand in every lane takes other instructions than one that varies. */
    public static void uniformOperands(
            int[] a, int k, long wide, int nonzero, long[] out10, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            out10[i] = x << k;
            out10[n + i] = k >> x;
            out10[2 * n + i] = x >>> wide;
            out10[3 * n + i] = wide << x;
            out10[4 * n + i] = wide >> k;
            out10[5 * n + i] = x * wide;
            out10[6 * n + i] = x / nonzero;
            out10[7 * n + i] = x % nonzero;
            out10[8 * n + i] = k / nonzero;
            out10[9 * n + i] = (long) x * k >>> 32;
        }
    }

    /** The operands are narrowed so that nothing overflows. */
    public static void exactArithmetic(int[] a, int[] b, long[] out7, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int x = a[i];
            int y = b[i];
            out7[i] = Math.addExact(x >> 1, y >> 1);
            out7[n + i] = Math.subtractExact((long) x, y);
            out7[2 * n + i] = Math.multiplyExact(x >> 16, y >> 16);
            out7[3 * n + i] = Math.multiplyExact(2L * x + 1, y >> 1);
            out7[4 * n + i] = Math.negateExact(x | 1);
            out7[5 * n + i] = Math.incrementExact(x & -2) + Math.decrementExact(y | 1);
            out7[6 * n + i] = Math.toIntExact(x);
        }
    }

    public static void extremeLiterals(long[] a, long[] out6, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long x = a[i];
            out6[i] = x + Integer.MIN_VALUE;
            out6[n + i] = x ^ Long.MIN_VALUE;
            out6[2 * n + i] = x & 0xffffffffL;
            out6[3 * n + i] = x * 0x9e3779b97f4a7c15L;
            out6[4 * n + i] = (int) x == Integer.MIN_VALUE ? 1 : 2;
            out6[5 * n + i] = x + 0x80000000L;
        }
    }
}
