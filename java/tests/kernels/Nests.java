package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Parallel loops among other code, whose effects happen once and in order. */
public final class Nests {
    private Nests() {}

    public static void valuesBetweenLoops(int[] a, int[] table, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            int row = y * width;
            int bias = table[y & 63];
            for (@Parallel int x = 0; x < width; x++) {
                a[row + x] += bias;
            }
        }
    }

    public static void storesAroundInnerLoop(int[] a, int[] rows2, int width, int height) {
        for (@Parallel int y = 0; y < (width > 0 ? height : 0); y++) {
            rows2[2 * y] += y + 1;
            for (@Parallel int x = 0; x < width; x++) {
                a[y * width + x] += rows2[2 * y];
            }
            rows2[2 * y + 1] += a[y * width + width - 1];
        }
    }

    public static void triangular(int[] a, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = y; x < width; x++) {
                a[y * width + x] += x - y + 1;
            }
        }
    }

    public static void twoInnerLoops(int[] a, int[] out, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
                a[y * width + x] += x;
            }
            for (@Parallel int x = 0; x < width; x++) {
                out[y * width + x] = a[y * width + width - 1 - x];
            }
        }
    }

    public static void serialBetweenParallel(int[] a, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            for (int turn = 1; turn < 4; turn++) {
                for (@Parallel int x = 0; x < width; x++) {
                    a[y * width + x] = a[y * width + x] * 3 + turn;
                }
            }
        }
    }

    public static void innerLoopUnderCondition(int[] a, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            if (y % 3 != 1) {
                for (@Parallel int x = 0; x < width; x++) {
                    a[y * width + x] += y + 1;
                }
            }
        }
    }

    public static void effectsBeforeBetweenAndAfter(int[] a, int[] out, int[] table, int n) {
        int old = table[0]++;
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += table[0] + old * i;
        }
        table[1] += n > 0 ? a[n - 1] : 5;
        table[0] = 3;
        for (@Parallel int i = 0; i < n; i++) {
            out[i] = a[n - 1 - i] + table[1] - old;
        }
        table[2] += n > 0 ? out[n / 2] : old;
    }

    /** Every item needs the value from before the loop, which one of them overwrites. */
    public static void loadBeforeLoopThatOverwrites(int[] a, int n) {
        int first = n > 0 ? a[0] : 0;
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += first + 1;
        }
    }

    public static void serialLoopFeedsParallelLoop(long[] a, int n) {
        long largest = Long.MIN_VALUE;
        for (int i = 0; i < n; i++) {
            largest = Math.max(largest, a[i]);
        }
        for (@Parallel int i = 0; i < n; i++) {
            a[i] -= largest;
        }
    }

    public static void nestsInBranches(int[] a, int[] table, int k, int n) {
        if (k > 0) {
            for (@Parallel int i = 0; i < n; i++) {
                a[i] += k;
            }
        } else if (table[0] > 0) {
            table[0] = -1;
            for (@Parallel int i = 0; i < n; i += 2) {
                a[i] ^= table[0];
            }
        }
        table[1]++;
    }
}
