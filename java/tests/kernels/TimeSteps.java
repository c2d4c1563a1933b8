package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;

/** Parallel loops inside serial ones. A GPU runs these serially, with a warning. */
public final class TimeSteps {
    private TimeSteps() {}

    public static void swappedArrays(int[] a, int[] b, int small, int n) {
        int[] from = a;
        int[] to = b;
        for (int step = 0; step < small; step++) {
            for (@Parallel int i = 0; i < n; i++) {
                to[i] = from[i] + from[i == 0 ? n - 1 : i - 1] + step;
            }
            int[] spare = from;
            from = to;
            to = spare;
        }
    }

    public static void treeOfShrinkingRanges(long[] a, int n) {
        for (int left = n; left > 1; left = (left + 1) / 2) {
            for (@Parallel int i = 0; i < left / 2; i++) {
                a[i] += a[left - 1 - i];
            }
        }
    }

    /** How often the parallel loop runs depends on what it wrote. */
    public static void repeatUntilSettled(int[] a, int n) {
        while (n > 0 && a[n / 2] != 0) {
            for (@Parallel int i = 0; i < n; i++) {
                a[i] >>>= 7;
            }
        }
    }

    public static void repeatedReduction(int[] a, @Reduce int[] table, int small, int n) {
        for (int step = 0; step < small; step++) {
            for (@Parallel int i = 0; i < n; i++) {
                table[step + 1] += a[i] ^ step;
            }
        }
    }
}
