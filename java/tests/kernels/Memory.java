package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** Patterns of access, private arrays, and arrays that are chosen or overlap. */
public final class Memory {
    private Memory() {}

    public static void gather(int[] index, float[] a, long[] b, byte[] c, double[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out3[i] = a[index[i]];
            out3[n + i] = b[index[index[i]]];
            out3[2 * n + i] = c[index[i]];
        }
    }

    public static void scatter(int[] permutation, int[] a, double[] b, short[] c, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int to = permutation[i];
            a[to] += i;
            if (i % 3 != 0) {
                b[to] = i;
                c[to] = (short) i;
            }
        }
    }

    public static void strided(float[] a3, float[] out2, long[] b4, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out2[2 * i] = a3[3 * i] + a3[3 * i + 2];
            out2[2 * i + 1] = a3[3 * i + 1];
            b4[4 * i + 3] -= b4[i << 2];
        }
    }

    public static void reversed(int[] a, int[] out, char[] b, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = a[n - 1 - i];
            b[b.length - i - 1] += i;
        }
    }

    public static void clampedAndWrappedNeighbours(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = a[Math.max(i - 1, 0)] + a[Math.min(i + 1, n - 1)] - a[(i + 5) % n] + a[i / 2];
        }
    }

    /** The indices look consecutive, but wrap in the middle of a vector. */
    public static void wrappingIndices(int[] table, int[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out3[i] = table[i + 3 & 63];
            out3[n + i] = table[((byte) (i + 125) + 128) / 4];
            out3[2 * n + i] = (int) ((long) (i + (Integer.MAX_VALUE - 5)) >> 20);
        }
    }

    public static void oneItemStores(int[] a, int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            if (i == n / 2) {
                table[5] = a[i] + i;
            }
            a[i] = table[6];
        }
    }

    public static void storeThenLoad(int[] a2, int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int before = a2[2 * i];
            a2[2 * i + (small[i] & 1)] = 99;
            out[i] = before - a2[2 * i];
        }
    }

    public static void sameArrayTwice(int[] a, int[] same, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int before = a[i];
            same[i] = before + 1;
            a[i] *= 2;
            out[i] = same[i] - before;
        }
    }

    /** The inner loop's load is invariant only if the arrays are distinct. */
    public static void sameArrayInInnerLoop(FloatArray a, FloatArray same, int small, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            for (int turn = 0; turn < small; turn++) {
                same.set(i, same.get(i) + a.get(i));
            }
        }
    }

    public static void arrayChosenOnce(int[] a, int[] b2, boolean flag) {
        int[] chosen = flag ? a : b2;
        for (@Parallel int i = 0; i < chosen.length; i++) {
            chosen[i] += chosen.length;
        }
    }

    public static void arrayChosenByEachItem(IntArray a, IntArray b2, int[] small, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            IntArray chosen = small[i] < 6 ? a : b2;
            chosen.set(i, chosen.get(i) + chosen.getSize());
        }
    }

    public static void privateWithConstantIndices(int[] a, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] bytes = new int[4];
            for (int j = 0; j < bytes.length; j++) {
                bytes[j] += a[i] >> 8 * j & 255;
            }
            out[i] = bytes[0] * bytes[3] - bytes[1] + bytes[2];
        }
    }

    public static void privateWithVaryingIndices(long[] a, int[] small, int[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            byte[] counts = new byte[16];
            for (long rest = a[i]; rest != 0; rest >>>= 8) {
                counts[(int) rest & 15] += 50;
            }
            out[i] = counts[small[i]] * 1000 + counts[15];
        }
    }

    public static void privateIsZeroedEachTime(int[] small, double[] out, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            double sum = 0;
            for (int turn = 0; turn < small[i]; turn++) {
                double[] scratch = new double[5];
                scratch[(turn + i) % 5] += turn + 1;
                sum += scratch[i % 5] + scratch[2];
            }
            out[i] = sum;
        }
    }

    public static void privateInsertionSort(int[] a5, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] sorted = new int[5];
            for (int count = 0; count < 5; count++) {
                insert(sorted, count, a5[5 * i + count]);
            }
            for (int j = 0; j < 5; j++) {
                a5[5 * i + j] = sorted[j];
            }
        }
    }

    private static void insert(int[] sorted, int count, int value) {
        int at = count;
        for (; at > 0 && sorted[at - 1] > value; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = value;
    }

    public static void privateArraysSwapped(int[] a, int[] small, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            int[] from = {a[i], i, 1};
            int[] to = new int[3];
            for (int turn = 0; turn < small[i]; turn++) {
                for (int j = 0; j < 3; j++) {
                    to[j] = from[j] + from[(j + 1) % 3];
                }
                int[] spare = from;
                from = to;
                to = spare;
            }
            a[i] = from[0] - to[2];
        }
    }

    /** The array is filled once, before the loop, and all items read it. */
    public static void privateSharedByAllItems(int[] small, float[] out, float k, int n) {
        float[] weights = {k, 2, k + k, -1};
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = weights[small[i] & 3];
        }
    }
}
