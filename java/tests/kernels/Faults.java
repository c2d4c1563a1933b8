package kernels;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Kernels that throw on the JVM. Only one item does, unless the name ends in Many. */
public final class Faults {
    private Faults() {}

    public static void readsPastTheEnd(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = a[i + 1];
        }
    }

    public static void writesPastTheEnd(FloatArray a, int n) {
        for (@Parallel int i = 0; i <= n; i++) {
            a.set(i, i);
        }
    }

    public static void readsBeforeTheStart(long[] a, long[] out, int n) {
        for (@Parallel int i = n - 1; i >= 0; i--) {
            out[i] = a[i - 1];
        }
    }

    public static void unusedLoad(int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int unused = a[i + 1];
        }
    }

    public static void oneWildStore(byte[] a, int k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i == n / 2 ? k | 1 << 30 : i] = 1;
        }
    }

    public static void wildGatherMany(int[] a, double[] b, double[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = b[a[i]];
        }
    }

    /** The first and the last index are in bounds, and those between them are not. */
    public static void indexOverflowsMany(int[] table, int[] out2, int n) {
        for (@Parallel int i = 0; i < Math.min(n, 5); i++) {
            out2[i] = table[i * (1 << 30) + i];
        }
    }

    public static void lastCornerOfNest(int[] a, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
                a[y * width + x + 1] = x;
            }
        }
    }

    /** Only the failed check ends this loop. */
    public static void runsOffTheEndInInnerLoop(int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int at = i;
            while (i == n - 1 && small[at] < 100) {
                at++;
            }
            out[i] = at;
        }
    }

    public static void privateIndex(int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] scratch = new int[4];
            scratch[i == 6 ? 4 : i & 3] = i;
            out[i] = scratch[1];
        }
    }

    public static void inHelper(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = next(a, i);
        }
    }

    private static int next(int[] values, int at) {
        return values[at + 1];
    }

    public static void beforeTheLoop(int[] a, int n) {
        int first = a[0];
        for (@Parallel int i = 1; i < n; i++) {
            a[i] = first;
        }
    }

    /** The second loop's division must not run once the first loop has failed. */
    public static void firstOfTwoLoops(int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i + 1] = 0;
        }
        for (@Parallel int i = 0; i < n; i++) {
            a[i] /= i;
        }
    }

    public static void intDivision(int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] /= i - 20;
        }
    }

    public static void longRemainderMany(long[] a, long[] b, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] %= b[i];
        }
    }

    /** With no iterations there is no division. */
    public static void uniformDivisionMany(int[] a, int k, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] = k / (n >>> 31);
        }
    }

    public static void exactArithmeticMany(int[] a, int[] b, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] = Math.addExact(a[i], b[i]);
        }
    }

    public static void exactProductMany(long[] a, long[] b, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] = Math.multiplyExact(a[i], b[i]);
        }
    }

    public static void explicitThrow(int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            if (i == 30) {
                throw new IllegalStateException("item " + i);
            }
            a[i] = i;
        }
    }

    public static void localIndexBeforeBarrier_16(KernelContext context, int[] a) {
        int[] shared = context.allocateIntLocalArray(16);
        shared[context.globalIdx == 37 ? 16 : context.localIdx] = a[context.globalIdx];
        context.localBarrier();
        a[context.globalIdx] = shared[15 - context.localIdx];
    }

    public static void betweenBarriersInLoop_12(KernelContext context, int[] a) {
        for (int turn = 0; turn < 4; turn++) {
            context.globalBarrier();
            a[context.globalIdx] += 100 / (context.globalIdx * 4 + turn - 22);
            context.globalBarrier();
        }
    }

    public static void insideAReduction(int[] a, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[0] += a[i == 70 ? -i : i];
        }
    }
}
