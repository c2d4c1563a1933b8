package kernels;

import com.example.Kernels;
import com.example.Suite;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** The example and benchmark kernels, with arguments of the shapes that they need. */
public final class Examples {
    private Examples() {}

    public static void saxpy(float a, FloatArray x, FloatArray same) {
        Kernels.saxpy(a, x, same);
    }

    public static void vectorAdd(int[] a, int[] b, int[] out) {
        Kernels.vectorAdd(a, b, out);
    }

    public static void transpose(FloatArray a, FloatArray out, int width, int height) {
        Kernels.transpose(a, out, height, width);
    }

    public static void collatz(IntArray table) {
        Kernels.collatz(table);
    }

    public static void groupSums_32(KernelContext context, FloatArray a, FloatArray out) {
        Kernels.groupSums(context, a, out);
    }

    public static void matmulNaive(
            FloatArray a3, FloatArray b3, FloatArray out, int width, int height) {
        Suite.matmulNaive(a3, b3, out, height, width, 3);
    }

    public static void matmulTiled_16x16(
            KernelContext context, FloatArray a2, FloatArray b2, FloatArray out, int width,
            int height) {
        Suite.matmulTiled(context, a2, b2, out, height - 3, width - 1, 21);
    }

    public static void reduce_64(KernelContext context, FloatArray a, FloatArray out, int n) {
        Suite.reduce(context, a, out, n - 5);
    }

    public static void stencil(
            FloatArray a, FloatArray out, int width, int height, float centre, float side) {
        Suite.stencil(a, out, width, height, centre, side);
    }

    /** The coordinates are short binary fractions, and the limit low, so fusing changes nothing. */
    public static void mandelbrot(IntArray out, int width, int height) {
        Suite.mandelbrot(out, width, height, -2.125f, -1.25f, 0.0625f, 8);
    }

    public static void nbody(FloatArray small4, FloatArray out3, int n) {
        Suite.nbody(small4, out3, Math.min(n, 41), 0.015625f);
    }

    public static void blackScholes(
            FloatArray smallSpot, FloatArray smallStrike, FloatArray smallYears,
            FloatArray outCall, FloatArray outPut, int n) {
        Suite.blackScholes(smallSpot, smallStrike, smallYears, outCall, outPut, 0.03125f, 0.375f, n);
    }
}
