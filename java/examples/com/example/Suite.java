package com.example;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.math.TornadoMath;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** The benchmark's kernels. Each has the parameters and the algorithm of its OpenCL C version. */
public final class Suite {
    private static final int TILE = 16;
    private static final int GROUP = 256;

    private Suite() {}

    /** y = a * x + y, in place. */
    public static void saxpy(float a, FloatArray x, FloatArray y, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    /** C (m x n) = A (m x k) * B (k x n), row-major. */
    public static void matmulNaive(FloatArray a, FloatArray b, FloatArray c, int m, int n, int k) {
        for (@Parallel int row = 0; row < m; row++) {
            for (@Parallel int col = 0; col < n; col++) {
                float sum = 0.0f;
                for (int i = 0; i < k; i++) {
                    sum += a.get(row * k + i) * b.get(i * n + col);
                }
                c.set(row * n + col, sum);
            }
        }
    }

    /** The same product, staged through tiles in local memory by groups of 16 x 16. */
    public static void matmulTiled(
            KernelContext context, FloatArray a, FloatArray b, FloatArray c, int m, int n, int k) {
        float[] aTile = context.allocateFloatLocalArray(TILE * TILE);
        float[] bTile = context.allocateFloatLocalArray(TILE * TILE);
        int x = context.localIdx;
        int y = context.localIdy;
        int col = context.globalIdx;
        int row = context.globalIdy;
        float sum = 0.0f;
        for (int base = 0; base < k; base += TILE) {
            aTile[y * TILE + x] = row < m && base + x < k ? a.get(row * k + base + x) : 0.0f;
            bTile[y * TILE + x] = base + y < k && col < n ? b.get((base + y) * n + col) : 0.0f;
            context.localBarrier();
            for (int i = 0; i < TILE; i++) {
                sum += aTile[y * TILE + i] * bTile[i * TILE + x];
            }
            context.localBarrier();
        }
        if (row < m && col < n) {
            c.set(row * n + col, sum);
        }
    }

    /** One partial sum for each group of 256, by a tree in local memory. */
    public static void reduce(KernelContext context, FloatArray in, FloatArray partial, int n) {
        float[] sums = context.allocateFloatLocalArray(GROUP);
        int lid = context.localIdx;
        int i = context.globalIdx;
        sums[lid] = i < n ? in.get(i) : 0.0f;
        context.localBarrier();
        for (int stride = context.localGroupSizeX / 2; stride > 0; stride >>= 1) {
            if (lid < stride) {
                sums[lid] += sums[lid + stride];
            }
            context.localBarrier();
        }
        if (lid == 0) {
            partial.set(context.groupIdx, sums[0]);
        }
    }

    /** One step of a five-point stencil; the border is copied. */
    public static void stencil(
            FloatArray in, FloatArray out, int width, int height, float centre, float side) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
                int i = y * width + x;
                if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
                    out.set(i, in.get(i));
                } else {
                    float around =
                            in.get(i - 1) + in.get(i + 1) + in.get(i - width) + in.get(i + width);
                    out.set(i, centre * in.get(i) + side * around);
                }
            }
        }
    }

    /** Escape-time counts. The orbit is chaotic: only unfused arithmetic has one right answer. */
    public static void mandelbrot(
            IntArray counts, int width, int height, float left, float top, float pitch, int limit) {
        for (@Parallel int y = 0; y < height; y++) {
            for (@Parallel int x = 0; x < width; x++) {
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
                counts.set(y * width + x, count);
            }
        }
    }

    /** All-pairs gravitational acceleration. A body is x, y, z, mass; a result is x, y, z. */
    public static void nbody(FloatArray bodies, FloatArray accel, int n, float softening) {
        for (@Parallel int i = 0; i < n; i++) {
            float x = bodies.get(4 * i);
            float y = bodies.get(4 * i + 1);
            float z = bodies.get(4 * i + 2);
            float ax = 0.0f;
            float ay = 0.0f;
            float az = 0.0f;
            for (int j = 0; j < n; j++) {
                float dx = bodies.get(4 * j) - x;
                float dy = bodies.get(4 * j + 1) - y;
                float dz = bodies.get(4 * j + 2) - z;
                float inverse = 1.0f / TornadoMath.sqrt(dx * dx + dy * dy + dz * dz + softening);
                float pull = bodies.get(4 * j + 3) * inverse * inverse * inverse;
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            accel.set(3 * i, ax);
            accel.set(3 * i + 1, ay);
            accel.set(3 * i + 2, az);
        }
    }

    /** European call and put prices. */
    public static void blackScholes(
            FloatArray spot, FloatArray strike, FloatArray years, FloatArray call, FloatArray put,
            float rate, float volatility, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            float s = spot.get(i);
            float k = strike.get(i);
            float t = years.get(i);
            float spread = volatility * TornadoMath.sqrt(t);
            float drift = (rate + 0.5f * volatility * volatility) * t;
            float d1 = (TornadoMath.log(s / k) + drift) / spread;
            float n1 = normalCdf(d1);
            float n2 = normalCdf(d1 - spread);
            float discounted = k * TornadoMath.exp(-rate * t);
            call.set(i, s * n1 - discounted * n2);
            put.set(i, discounted * (1.0f - n2) - s * (1.0f - n1));
        }
    }

    /** The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun. */
    public static float normalCdf(float d) {
        float t = 1.0f / (1.0f + 0.2316419f * Math.abs(d));
        float series = t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f
                + t * (-1.821255978f + t * 1.330274429f))));
        float tail = 0.3989422804f * TornadoMath.exp(-0.5f * d * d) * series;
        return d > 0.0f ? 1.0f - tail : tail;
    }
}
