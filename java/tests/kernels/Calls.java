package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Helpers, constants, and early returns. */
public final class Calls {
    private Calls() {}

    private static final int MASK = 0x5a5a5a5a;
    private static final long GOLDEN = 0x9e3779b97f4a7c15L;
    private static final float SCALE = 1.0f / 3;
    private static final double ROOT_TWO = Math.sqrt(2);
    private static final int[] PRIMES = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    private static final byte[] SQUARES = new byte[16];

    static {
        for (int i = 0; i < SQUARES.length; i++) {
            SQUARES[i] = (byte) (i * i);
        }
    }

    public static void constants(int[] a, long[] out, float[] b, double[] c, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = (a[i] ^ MASK) * GOLDEN;
            b[i] *= SCALE;
            c[i] += ROOT_TWO;
        }
    }

    public static void constantTables(int[] small, int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = PRIMES[small[i]] * SQUARES[a[i] & 15] + PRIMES[3] + PRIMES.length;
        }
    }

    public static void nestedHelpers(long[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] = mix(mix(a[i]) + mix(i));
        }
    }

    private static long mix(long x) {
        return fold(fold(x, 30) * GOLDEN, 27);
    }

    private static int mix(int x) {
        return (int) fold(x, 7) * MASK;
    }

    private static long fold(long x, int shift) {
        x ^= x >>> shift;
        return x;
    }

    public static void helperWithEarlyReturns(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = leastFactor(a[i]) + 100 * leastFactor(i);
        }
    }

    private static int leastFactor(int x) {
        if (x < 2) {
            return 0;
        }
        for (int factor = 2; factor < 12; factor++) {
            if (x % factor == 0) {
                return factor;
            }
        }
        return -1;
    }

    public static void helperThatStores(FloatArray a2, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            order(a2, i, n + i);
        }
    }

    private static void order(FloatArray values, int low, int high) {
        float first = values.get(low);
        if (first <= values.get(high)) {
            return;
        }
        values.set(low, values.get(high));
        values.set(high, first);
    }

    public static void helperWithParallelLoop(int[] a, int[] b, int k) {
        addTo(a, k);
        addTo(b, 3);
    }

    private static void addTo(int[] values, int amount) {
        for (@Parallel int i = 0; i < values.length; i++) {
            values[i] += amount;
        }
    }

    public static void narrowParameters(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = pick(a[i] > 0, (byte) a[i], (char) a[i]);
        }
    }

    private static short pick(boolean first, byte b, char c) {
        return first ? b : (short) (c >> 1);
    }

    public static void returnBeforeLoop(int[] a, int k, int n) {
        if (k < 0) {
            return;
        }
        for (@Parallel int i = 0; i < n; i++) {
            a[i] -= k;
        }
    }

    /** These statements use every form of dup that javac has. */
    public static void stackShuffles(long[] a, int[] b, long[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            long wide = out[i] = a[i]++;
            int narrow = b[i] += b[i]--;
            int x = narrow++ + ++narrow;
            long y = wide = wide + (x += 40000);
            a[i] ^= y + wide + x;
            mix(y);
        }
    }
}
