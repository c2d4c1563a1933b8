package bench;

import com.example.Suite;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * {@link Suite}'s kernels as one writes them for the JVM: on plain arrays, with a parallel stream
 * over the outermost range, or over the groups where the kernel has barriers.
 */
public final class Streams {
    private static final int TILE = 16;
    private static final int GROUP = 256;

    private Streams() {}

    private static void parallel(int count, IntConsumer body) {
        IntStream.range(0, count).parallel().forEach(body);
    }

    public static void saxpy(float a, float[] x, float[] y, int n) {
        parallel(n, i -> y[i] = a * x[i] + y[i]);
    }

    public static void matmulNaive(float[] a, float[] b, float[] c, int m, int n, int k) {
        parallel(m, row -> {
            for (int col = 0; col < n; col++) {
                float sum = 0.0f;
                for (int i = 0; i < k; i++) {
                    sum += a[row * k + i] * b[i * n + col];
                }
                c[row * n + col] = sum;
            }
        });
    }

    public static void matmulTiled(float[] a, float[] b, float[] c, int m, int n, int k) {
        int across = (n + TILE - 1) / TILE;
        parallel(across * ((m + TILE - 1) / TILE), group -> {
            int top = group / across * TILE;
            int left = group % across * TILE;
            float[] aTile = new float[TILE * TILE];
            float[] bTile = new float[TILE * TILE];
            float[] sums = new float[TILE * TILE];
            for (int base = 0; base < k; base += TILE) {
                loadTile(aTile, a, m, k, top, base);
                loadTile(bTile, b, k, n, base, left);
                addProduct(sums, aTile, bTile);
            }
            for (int y = 0; y < Math.min(TILE, m - top); y++) {
                System.arraycopy(sums, y * TILE, c, (top + y) * n + left, Math.min(TILE, n - left));
            }
        });
    }

    private static void loadTile(
            float[] tile, float[] matrix, int rows, int columns, int top, int left) {
        for (int y = 0; y < TILE; y++) {
            for (int x = 0; x < TILE; x++) {
                boolean inside = top + y < rows && left + x < columns;
                tile[y * TILE + x] = inside ? matrix[(top + y) * columns + left + x] : 0.0f;
            }
        }
    }

    private static void addProduct(float[] sums, float[] aTile, float[] bTile) {
        for (int y = 0; y < TILE; y++) {
            for (int x = 0; x < TILE; x++) {
                float sum = sums[y * TILE + x];
                for (int i = 0; i < TILE; i++) {
                    sum += aTile[y * TILE + i] * bTile[i * TILE + x];
                }
                sums[y * TILE + x] = sum;
            }
        }
    }

    public static void reduce(float[] in, float[] partial, int n) {
        parallel((n + GROUP - 1) / GROUP, group -> {
            float[] sums = new float[GROUP];
            System.arraycopy(in, group * GROUP, sums, 0, Math.min(GROUP, n - group * GROUP));
            for (int stride = GROUP / 2; stride > 0; stride >>= 1) {
                for (int lid = 0; lid < stride; lid++) {
                    sums[lid] += sums[lid + stride];
                }
            }
            partial[group] = sums[0];
        });
    }

    public static void stencil(
            float[] in, float[] out, int width, int height, float centre, float side) {
        parallel(height, y -> {
            for (int x = 0; x < width; x++) {
                int i = y * width + x;
                if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
                    out[i] = in[i];
                } else {
                    float around = in[i - 1] + in[i + 1] + in[i - width] + in[i + width];
                    out[i] = centre * in[i] + side * around;
                }
            }
        });
    }

    public static void mandelbrot(
            int[] counts, int width, int height, float left, float top, float pitch, int limit) {
        parallel(height, y -> {
            for (int x = 0; x < width; x++) {
                float cr = left + x * pitch;
                float ci = top + y * pitch;
                float zr = 0.0f;
                float zi = 0.0f;
                int count = 0;
                while (count < limit && zr * zr + zi * zi <= 4.0f) {
                    float next = zr * zr - zi * zi + cr;
                    zi = 2.0f * zr * zi + ci;
                    zr = next;
                    count++;
                }
                counts[y * width + x] = count;
            }
        });
    }

    public static void nbody(float[] bodies, float[] accel, int n, float softening) {
        parallel(n, i -> {
            float x = bodies[4 * i];
            float y = bodies[4 * i + 1];
            float z = bodies[4 * i + 2];
            float ax = 0.0f;
            float ay = 0.0f;
            float az = 0.0f;
            for (int j = 0; j < n; j++) {
                float dx = bodies[4 * j] - x;
                float dy = bodies[4 * j + 1] - y;
                float dz = bodies[4 * j + 2] - z;
                float inverse = 1.0f / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + softening);
                float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            accel[3 * i] = ax;
            accel[3 * i + 1] = ay;
            accel[3 * i + 2] = az;
        });
    }

    public static void blackScholes(
            float[] spot, float[] strike, float[] years, float[] call, float[] put, float rate,
            float volatility, int n) {
        parallel(n, i -> {
            float s = spot[i];
            float k = strike[i];
            float t = years[i];
            float spread = volatility * (float) Math.sqrt(t);
            float drift = (rate + 0.5f * volatility * volatility) * t;
            float d1 = ((float) Math.log(s / k) + drift) / spread;
            float n1 = Suite.normalCdf(d1);
            float n2 = Suite.normalCdf(d1 - spread);
            float discounted = k * (float) Math.exp(-rate * t);
            call[i] = s * n1 - discounted * n2;
            put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
        });
    }
}
