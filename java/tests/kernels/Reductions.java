package kernels;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** Float sums and products here are exact, so that their order does not show. */
public final class Reductions {
    private Reductions() {}

    public static void ints(int[] a, @Reduce int[] table, int n) {
        table[3] = Integer.MIN_VALUE;
        for (@Parallel int i = 0; i < n; i++) {
            table[0] += a[i];
            table[1] *= a[i] | 1;
            table[2] = Math.min(table[2], a[i] >> 3);
            table[3] = Math.max(a[i] | 1 << 31, table[3]);
            table[4] &= a[i] | ~(1 << i % 31);
            table[5] |= a[i] & 1 << i % 29;
            table[6] ^= a[i];
            table[7] = table[7] - a[i] + table[8];
        }
    }

    public static void longs(long[] a, @Reduce long[] table1, @Reduce long[] table2, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table1[0] += a[i];
            table1[1]++;
            table2[0] = Math.max(table2[0], a[i] >> 9);
            table2[1] *= a[i] | 1;
        }
    }

    public static void narrowIntegers(
            byte[] a, char[] b, @Reduce byte[] table1, @Reduce char[] table2,
            @Reduce short[] table3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table1[0] += b[i];
            table1[1] = (byte) Math.min(table1[1], a[i]);
            table2[0] = (char) Math.max(table2[0], b[i]);
            table2[1] = (char) Math.min(table2[1], b[i]);
            table3[0] *= a[i] | 1;
        }
    }

    public static void booleans(int[] a, @Reduce boolean[] table, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            table[0] |= a[i] == 65535;
            table[1] &= a[i] != 127;
            table[2] ^= a[i] < 0;
        }
    }

    public static void floatSumOfNativeArrays(IntArray small, @Reduce FloatArray table) {
        table.set(0, -0.0f);
        for (@Parallel int i = 0; i < small.getSize(); i++) {
            table.set(0, table.get(0) + small.get(i) - 1);
        }
    }

    public static void floatProducts(
            int[] small, @Reduce float[] table1, @Reduce double[] table2, int n) {
        table1[0] = 3;
        table2[0] = 5;
        for (@Parallel int i = 0; i < n; i++) {
            table1[0] *= small[i] < 5 ? -1.0 : i % 1000 == 3 ? 2.0 : 1.0;
            table2[0] *= i % 100 == 0 ? -0.5 : 1;
        }
    }

    public static void floatExtremes(
            float[] a, double[] small, @Reduce float[] table1, @Reduce double[] table2, int n) {
        table2[0] = 9;
        for (@Parallel int i = 0; i < n; i++) {
            table1[0] = Math.max(table1[0], a[i]);
            table2[0] = Math.min(table2[0], small[i]);
        }
    }

    public static void comparedAndKept(
            int[] a, float[] b, @Reduce int[] table1, @Reduce float[] table2, int n) {
        table2[0] = 0.25f;
        table2[1] = -0.25f;
        for (@Parallel int i = 0; i < n; i++) {
            if (a[i] <= table1[0]) {
                table1[0] = a[i];
            }
            if (b[i] > table2[0]) {
                table2[0] = b[i];
            }
            float value = b[i];
            table2[1] = value < table2[1] ? value : table2[1];
        }
    }

    /** The array is empty where the range is, and must then stay untouched. */
    public static void conditionalInAnInnerLoop(int[] small, int[] out, @Reduce int[] a, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            for (int k = 0; k < small[i]; k++) {
                if ((i + k) % 3 == 0) {
                    a[n / 2] += k * i;
                }
            }
            out[i] = small[i];
        }
    }

    public static void guardedByPosition(int[] a, @Reduce int[] table, int n) {
        for (@Parallel int i = 0; i < n + 50; i++) {
            if (i > 2 && i < n) {
                table[0] += a[i];
            }
        }
    }

    public static void overANest(int[] a, @Reduce int[] table, int width, int height, int depth) {
        for (@Parallel int z = 0; z < depth; z++) {
            for (@Parallel int y = 0; y < height; y++) {
                for (@Parallel int x = 0; x < width; x++) {
                    table[0] += a[(z * height + y) * width + x] * (x + 3 * y) - z;
                }
            }
        }
    }

    public static void oneElementForEachRow(int[] a, @Reduce int[] table, int width, int height) {
        for (@Parallel int y = 0; y < Math.min(height, 64); y++) {
            for (@Parallel int x = 0; x < width; x++) {
                table[y] += a[y * width + x];
            }
        }
    }

    public static void oneAfterAnother(int[] a, @Reduce int[] table, int n, int small) {
        if (small > 2) {
            for (@Parallel int i = 0; i < n; i++) {
                table[0] += a[i];
            }
        }
        int total = table[0];
        for (@Parallel int i = 0; i < n; i++) {
            table[1] ^= a[i] * total;
        }
        for (@Parallel int i = 0; i < n; i++) {
            a[i] -= table[1];
        }
    }
}
