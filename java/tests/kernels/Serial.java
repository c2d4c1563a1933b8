package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;

/** Marked loops that cannot run in parallel. Each must warn, and give the JVM's result. */
public final class Serial {
    private Serial() {}

    public static void breaksOut(int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            if (a[i] == -1) {
                break;
            }
            a[i] += i + 1;
        }
    }

    public static void returnsFromInside(int[] a, int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            if (a[i] == 1) {
                return;
            }
            a[i] += i + 1;
        }
        table[0]++;
    }

    public static void carriesAValue(int[] a, int n) {
        int hash = 17;
        for (@Parallel int i = 0; i < n; i++) {
            hash = 31 * hash + a[i];
            a[i] = hash;
        }
    }

    public static void changesItsCounter(int[] small, int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            a[i]++;
            i += small[i];
        }
    }

    public static void doublesItsCounter(int[] a, int n) {
        for (@Parallel int i = 1; i < n; i *= 2) {
            a[i] += i;
        }
    }

    public static void movesItsBound(int[] a, int n) {
        int end = n;
        for (@Parallel int i = 0; i < end; i++) {
            end -= a[i] & 1;
            a[i] = end;
        }
    }

    public static void innerLoopLeavesBoth(int[] a, int width, int height) {
        rows:
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
                if (a[y * width + x] == 64) {
                    break rows;
                }
                a[y * width + x] += x + y + 1;
            }
        }
    }

    public static void reducesWithTwoOperators(int[] a, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[0] = table[0] * 31 + a[i];
        }
    }

    public static void readsARunningTotal(int[] a, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[0] += a[i];
            a[i] = table[0];
        }
    }

    public static void reducesAtAVaryingIndex(int[] small, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[small[i]]++;
        }
    }

    public static void keepsThePlaceOfAMaximum(int[] a, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            if (a[i] > table[0]) {
                table[0] = a[i];
                table[1] = i;
            }
        }
    }

    public static void wrapsAMaximum(int[] a, @Reduce byte[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[0] = (byte) Math.max(table[0], a[i]);
        }
    }

    public static void letsANanIn(float[] a, @Reduce float[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float value = a[i];
            table[0] = table[0] > value ? table[0] : value;
        }
    }
}
