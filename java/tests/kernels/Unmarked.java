package kernels;

/** Kernels with neither a marked loop nor a context, which run as one item. */
public final class Unmarked {
    private Unmarked() {}

    public static void nothing() {}

    public static void straightLine(long[] table, long k) {
        table[0] = table[1] * k;
        table[1] = table[0] - table[63];
    }

    public static void prefixSums(float[] a) {
        for (int i = 1; i < a.length; i++) {
            a[i] += a[i - 1];
        }
    }

    public static void histogram(byte[] a, int[] table) {
        for (byte value : a) {
            table[value & 63]++;
        }
    }

    /** On one array, each iteration reads what the one before it wrote. */
    public static void shiftedCopy(int[] a, int[] same, int n) {
        for (int i = 1; i < n; i++) {
            same[i] = a[i - 1] + 1;
        }
    }
}
