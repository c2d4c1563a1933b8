package selftest;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/**
 * The kernels of {@code tc selftest}. Each array has {@link #N} elements. The last one is the
 * output and starts as zeros; {@link Recorder} fills the others.
 */
public final class Kernels {
    static final int N = 192;
    private static final int WIDTH = 16;
    private static final int HEIGHT = 12;
    private static final int GROUP = 64;
    private static final int[] CRC = crcTable();

    private Kernels() {}

    /** A float between -8 and 8 that every device computes exactly. */
    private static float tame(int bits) {
        return (bits >> 16) * 0x1p-12f;
    }

    @Check(tolerance = 1e-5)
    public static void saxpy(float a, int[] x, int[] y, float[] out) {
        for (@Parallel int i = 0; i < out.length; i++) {
            out[i] = a * tame(x[i]) + tame(y[i]);
        }
    }

    public static void integers(int[] a, int[] b, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int x = a[i], y = b[i];
            out[i] = (x * y - (x + y)) ^ Math.abs(x) ^ Math.max(x, -y) ^ (x + 1 > x ? 1 : 2);
        }
    }

    public static void longs(long[] a, long[] b, long[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            long x = a[i], y = b[i];
            out[i] = (x * y - (x + y)) ^ Math.abs(x) ^ Math.min(x, -y) ^ (int) (x >> 7);
        }
    }

    public static void shifts(int[] a, long[] b, int[] counts, long[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int n = counts[i];
            out[i] = (a[i] << n ^ a[i] >> n + 1 ^ a[i] >>> n + 2) + (b[i] << n ^ b[i] >> n + 1 ^ b[i] >>> n + 2);
        }
    }

    public static void division(int[] a, long[] b, long[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int divisor = i < 16 ? -1 : a[N - 1 - i] >> i | 1;
            out[i] = a[i] / divisor + 3L * (a[i] % divisor) + b[i] / divisor + 5 * (b[i] % divisor) + a[i] / 7;
        }
    }

    public static void bitCounts(int[] a, long[] b, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int x = a[i] >>> i;
            long y = b[i] << i;
            int narrow = Integer.bitCount(x) + 64 * Integer.numberOfLeadingZeros(x) + Integer.numberOfTrailingZeros(x);
            int wide = Long.bitCount(y) + 128 * Long.numberOfTrailingZeros(y) + Long.numberOfLeadingZeros(y);
            out[i] = narrow << 16 | wide;
        }
    }

    public static void narrowTypes(byte[] a, short[] b, char[] c, short[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[i] = (short) ((byte) (a[i] * 3) + (b[i] >>> 20) + c[i] / 5 + (char) a[i] / 9);
        }
    }

    public static void saturatingCasts(float[] a, long[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[i] = (long) a[i] + 3L * (int) a[i] + (byte) a[i];
        }
    }

    public static void floatComparisons(int[] a, float[] b, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            float x = i % 2 == 0 ? b[N - 1 - i] : tame(a[i]), y = b[i];
            out[i] = (x < y ? 1 : 0) | (!(x >= y) ? 2 : 0) | (x == y ? 4 : 0) | (y != y ? 8 : 0);
        }
    }

    @Check(strict = true)
    public static void exactFloats(float[] a, float[] b, long[] c, float[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            float x = a[i], y = b[i];
            switch (i / 2 % 5) {
                case 0: out[i] = x * y + x; break;
                case 1: out[i] = x / y; break;
                case 2: out[i] = (float) Math.sqrt(Math.abs(x)) + x % 3; break;
                case 3: out[i] = Math.min(x, y) - Math.max(-x, y); break;
                default: out[i] = c[i];
            }
        }
    }

    @Check(strict = true)
    public static void exactDoubles(double[] a, double[] b, double[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            double x = a[i], y = b[i];
            out[i] = i % 2 == 0 ? x * y + x / y : Math.sqrt(Math.abs(x)) + Math.rint(y) + (float) x + (long) y;
        }
    }

    @Check(tolerance = 1e-5)
    public static void floatMath(int[] a, float[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            float x = tame(a[i]), size = Math.abs(x) + 0.5f;
            switch (i % 6) {
                case 0: out[i] = (float) Math.sin(x) + (float) Math.cos(size); break;
                case 1: out[i] = (float) Math.exp(x); break;
                case 2: out[i] = (float) Math.log(size); break;
                case 3: out[i] = (float) Math.pow(size, x); break;
                case 4: out[i] = (float) Math.atan2(x, size); break;
                default: out[i] = (float) Math.tanh(x) + (float) Math.cbrt(x);
            }
        }
    }

    @Check(tolerance = 1e-13)
    public static void doubleMath(int[] a, double[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            double x = a[i] / 3e8, size = Math.abs(x) + 0.5;
            out[i] = i % 2 == 0 ? Math.sin(x) + Math.log(size) : Math.exp(x) + Math.pow(size, x);
        }
    }

    public static void switches(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int x = a[i];
            switch (x & 7) {
                case 0: x += 11; break;
                case 1: case 2: x = x > 0 && i % 3 != 0 || i > 150 ? -x : x >> 1; break;
                case 5: continue;
                default: x ^= 0x5a5a;
            }
            out[i] = x;
        }
    }

    public static void nestedLoops(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int steps = 0;
            search:
            for (int row = 0; row < i % 9; row++) {
                for (int x = a[row + i / 2] & 255 | 1; x != 1; x = x % 2 == 0 ? x / 2 : 3 * x + 1) {
                    if (++steps > 100) {
                        break search;
                    }
                    if (x == 40) {
                        continue search;
                    }
                }
                steps += 2;
            }
            out[i] = steps;
        }
    }

    private static int gcd(int a, int b) {
        while (b != 0) {
            if (a == 1) {
                return 1;
            }
            int rest = a % b;
            a = b;
            b = rest;
        }
        return a;
    }

    public static void calls(int[] a, int[] b, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[i] = gcd(a[i] >>> 12, b[i] >>> 20) + gcd(360, i);
        }
    }

    public static void objects(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            Hash hash = new Hash(i);
            for (int j = 0; j < i % 5; j++) {
                hash.add(a[j]).add(a[i]);
            }
            out[i] = hash.state;
        }
    }

    public static void privateArrays(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int[] sorted = new int[9];
            for (int end = 0; end < sorted.length; end++) {
                int x = a[(i + end) % N], at = end;
                for (; at > 0 && sorted[at - 1] > x; at--) {
                    sorted[at] = sorted[at - 1];
                }
                sorted[at] = x;
            }
            out[i] = sorted[i % 9];
        }
    }

    private static int[] crcTable() {
        int[] table = new int[256];
        for (int i = 0; i < table.length; i++) {
            table[i] = i;
            for (int bit = 0; bit < 8; bit++) {
                table[i] = table[i] >>> 1 ^ -(table[i] & 1) & 0xedb88320;
            }
        }
        return table;
    }

    public static void constantTable(byte[] text, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            int crc = -1;
            for (int j = 0; j <= i % 20; j++) {
                crc = crc >>> 8 ^ CRC[(crc ^ text[(i + j) % N]) & 255];
            }
            out[i] = ~crc;
        }
    }

    public static void matrixProduct(int[] a, int[] b, int[] out) {
        for (@Parallel int row = 0; row < HEIGHT; row++) {
            for (@Parallel int column = 0; column < WIDTH; column++) {
                int sum = 0;
                for (int k = 0; k < HEIGHT; k++) {
                    sum += a[row * HEIGHT + k] * b[k * WIDTH + column];
                }
                out[row * WIDTH + column] = sum;
            }
        }
    }

    public static void threeAxes(int[] a, int[] out) {
        for (@Parallel int z = 0; z < 3; z++) {
            for (@Parallel int y = 1; y < 8; y += 2) {
                for (@Parallel int x = 0; x < 7; x++) {
                    out[z * 64 + y * 8 + x] = a[x * 24 + y * 3 + z];
                }
            }
        }
    }

    public static void phases(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N / 2; i++) {
            out[i] = a[i] ^ a[N - 1 - i];
        }
        int first = out[0] + out[N / 2 - 1];
        for (@Parallel int i = N / 2; i < N; i++) {
            out[i] = out[N - 1 - i] - first;
        }
    }

    public static void integerReduction(int[] a, @Reduce int[] out) {
        for (@Parallel int i = 0; i < 50 * N; i++) {
            out[0] += a[i % N] >> i % 7;
        }
    }

    @Check(tolerance = 1e-4)
    public static void floatReduction(int[] a, @Reduce float[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[0] += Math.abs(tame(a[i])) * 0.1f;
        }
    }

    @Check(global = {8, 6, 4}, local = {4, 3, 2})
    public static void workItemIds(KernelContext item, int[] out) {
        int place = (item.globalIdz * item.globalGroupSizeY + item.globalIdy) * item.globalGroupSizeX + item.globalIdx;
        int inGroup = (item.localIdz * item.localGroupSizeY + item.localIdy) * item.localGroupSizeX + item.localIdx;
        out[place] = inGroup << 16 | item.groupIdx << 12 | item.groupIdy << 8 | item.groupIdz << 4 | item.localGroupSizeZ;
    }

    @Check(global = {N, 1, 1}, local = {GROUP, 1, 1})
    public static void groupSums(KernelContext item, long[] a, long[] out) {
        long[] sums = item.allocateLongLocalArray(GROUP);
        int id = item.localIdx;
        sums[id] = a[item.globalIdx];
        for (int half = GROUP / 2; half > 0; half /= 2) {
            item.localBarrier();
            if (id < half) {
                sums[id] += sums[id + half];
            }
        }
        if (id == 0) {
            out[item.groupIdx] = sums[0];
        }
    }

    @Check(global = {N, 1, 1}, local = {GROUP, 1, 1})
    public static void prefixSums(KernelContext item, int[] a, int[] out) {
        int[] sums = item.allocateIntLocalArray(GROUP);
        int id = item.localIdx, sum = a[item.globalIdx];
        for (int distance = 1; distance < item.localGroupSizeX; distance *= 2) {
            sums[id] = sum;
            item.localBarrier();
            sum += id >= distance ? sums[id - distance] : 0;
            item.localBarrier();
        }
        out[item.globalIdx] = sum;
    }

    @Check(global = {WIDTH, HEIGHT, 1}, local = {4, 4, 1})
    public static void tiledTranspose(KernelContext item, float[] a, float[] out) {
        float[] tile = item.allocateFloatLocalArray(16);
        int x = item.localIdx, y = item.localIdy;
        tile[y * 4 + x] = a[item.globalIdy * WIDTH + item.globalIdx];
        item.localBarrier();
        out[(item.groupIdx * 4 + y) * HEIGHT + item.groupIdy * 4 + x] = tile[x * 4 + y];
    }

    @Check(global = {N, 1, 1}, local = {GROUP, 1, 1})
    public static void atomics(KernelContext item, int[] a, int[] out) {
        int[] counts = item.allocateIntLocalArray(GROUP);
        counts[item.localIdx] = 0;
        item.localBarrier();
        item.atomicAdd(counts, a[item.globalIdx] & 7, item.localIdx);
        item.localBarrier();
        item.atomicAdd(out, item.localIdx % 5, counts[item.localIdx]);
    }

    @Check(global = {N, 1, 1}, local = {GROUP, 1, 1})
    public static void warps(KernelContext item, int[] a, float[] out) {
        float x = a[item.globalIdx] >> 20;
        out[item.globalIdx] = item.simdSum(x) + 2 * item.simdShuffleDown(x, 3) + 4 * item.simdBroadcastFirst(x);
    }

    public static void halfFloats(float[] a, short[] b, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            float widened = new HalfFloat((short) (b[i] & 0xbfff)).getFloat32();
            out[i] = a[i] != a[i] ? 0 : new HalfFloat(a[i]).getHalfFloatValue() ^ Float.floatToRawIntBits(widened);
        }
    }

    public static void indexOutOfBounds(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[i] = a[i + 1];
        }
    }

    public static void divisionByZero(int[] a, int[] out) {
        for (@Parallel int i = 0; i < N; i++) {
            out[i] = a[i] / (i - 100);
        }
    }

    @Check(global = {N, 1, 1}, local = {GROUP, 1, 1})
    public static void failureBeforeBarrier(KernelContext item, int[] a, int[] out) {
        int[] shared = item.allocateIntLocalArray(GROUP);
        shared[item.localIdx] = a[item.globalIdx == 70 ? -1 : item.globalIdx];
        item.localBarrier();
        out[item.globalIdx] = shared[GROUP - 1 - item.localIdx];
    }

    private static final class Hash {
        int state;

        Hash(int seed) {
            state = seed;
        }

        Hash add(int word) {
            state = Integer.rotateLeft(state * 31 + word, 5);
            return this;
        }
    }
}
