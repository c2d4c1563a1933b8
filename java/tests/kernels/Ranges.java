package kernels;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Parallel loops with every kind of start, step and test. Each visit leaves a mark. */
public final class Ranges {
    private Ranges() {}

    public static void fromOne(int[] a, int[] out, int n) {
        for (@Parallel int i = 1; i < n - 1; i++) {
            out[i] += a[i - 1] - a[i + 1];
        }
    }

    public static void negativeStart(int[] a, int n) {
        for (@Parallel int i = -5; i < n - 5; i++) {
            a[i + 5] += i;
        }
    }

    public static void inclusiveWithStep(int[] a, int n) {
        for (@Parallel int i = 2; i <= n - 1; i += 3) {
            a[i] += i;
        }
    }

    public static void boundOnTheLeft(int[] a, int n) {
        for (@Parallel int i = 0; n > i; i = 10 + i) {
            a[i] += i + 1;
        }
    }

    public static void descending(int[] a, int n) {
        for (@Parallel int i = n - 1; i >= 0; i--) {
            a[i] += i + 1;
        }
    }

    public static void descendingWithStep(int[] a, int n) {
        for (@Parallel int i = n; i > 2; i -= 4) {
            a[i - 1] += i;
        }
    }

    public static void untilEqual(int[] a, int n) {
        for (@Parallel int i = 0; i != n; i++) {
            a[i] += i + 1;
        }
    }

    public static void downUntilEqual(int[] a2, int n) {
        for (@Parallel int i = 2 * n; i != 0; i -= 2) {
            a2[i - 1] += i;
        }
    }

    public static void variableStartAndStep(int[] a, int small, int smallStep, int n) {
        for (@Parallel int i = small; i < n; i += smallStep + 1) {
            a[i] += i + 1;
        }
    }

    public static void variableStepDown(int[] a, int small, int n) {
        int step = small + 1;
        for (@Parallel int i = n - 1; i >= 0; i -= step) {
            a[i] += i + 1;
        }
    }

    public static void upToMaxValue(int[] a, int n) {
        for (@Parallel int i = Integer.MAX_VALUE - n; i < Integer.MAX_VALUE; i++) {
            a[Integer.MAX_VALUE - 1 - i] += i;
        }
    }

    public static void downToMinValue(int[] a, int n) {
        for (@Parallel int i = Integer.MIN_VALUE + n; i > Integer.MIN_VALUE; i--) {
            a[i - Integer.MIN_VALUE - 1] += i;
        }
    }

    /** The distance from the start to the end does not fit an int. */
    public static void widerThanMaxValue(int[] table) {
        for (@Parallel int i = -2_000_000_000; i < 2_000_000_000; i += 100_000_000) {
            table[i / 100_000_000 + 20] += i;
        }
    }

    public static void longCounter(long[] a, int n) {
        for (@Parallel long i = 1L << 40; i < (1L << 40) + n; i++) {
            a[(int) i] += i;
        }
    }

    public static void constantTripCount(int[] table) {
        for (@Parallel int i = 0; i < 3; i++) {
            table[i] += i + 1;
        }
    }

    public static void boundFromMemory(int[] table, int[] a) {
        for (@Parallel int i = 0; i < Math.min(table[0] & 1023, a.length); i++) {
            a[i] += i + 1;
        }
    }

    public static void twoDimensions(int[] a, int width, int height) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
                a[y * width + x] += 1000 * y + x + 1;
            }
        }
    }

    public static void twoOddDimensions(long[] a, int width, int height) {
        for (@Parallel int x = width - 1; x > 0; x -= 2) {
            for (@Parallel int y = 1; y <= height - 1; y += 3) {
                a[y * width + x] += 1000 * y + x;
            }
        }
    }

    public static void threeDimensions(int[] a, int width, int height, int depth) {
        for (@Parallel int z = 0; z < depth; z++) {
            for (@Parallel int y = 0; y < height; y++) {
                for (@Parallel int x = 0; x < width; x++) {
                    a[(z * height + y) * width + x] += 1000000 * z + 1000 * y + x + 1;
                }
            }
        }
    }

    public static void threeOddDimensions(int[] a, int[] out, int width, int height, int depth) {
        for (@Parallel int z = depth - 1; z >= 1; z--) {
            for (@Parallel int y = 0; y != height; y++) {
                for (@Parallel int x = 1; x < width; x += 2) {
                    int at = (z * height + y) * width + x;
                    out[at] += a[at - 1] - a[at - width * height];
                }
            }
        }
    }

    public static void contextThatIsNotUsed(KernelContext context, int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i] += i + 1;
        }
    }
}
