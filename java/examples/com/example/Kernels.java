package com.example;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** Small kernels to try tc on. */
public final class Kernels {
    private Kernels() {}

    /** y = a * x + y. */
    public static void saxpy(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    /** Plain Java arrays work too. */
    public static void vectorAdd(int[] a, int[] b, int[] sum) {
        for (@Parallel int i = 0; i < sum.length; i++) {
            sum[i] = a[i] + b[i];
        }
    }

    /** Nested marks give a range of two dimensions. */
    public static void transpose(FloatArray in, FloatArray out, int rows, int columns) {
        for (@Parallel int row = 0; row < rows; row++) {
            for (@Parallel int column = 0; column < columns; column++) {
                out.set(column * rows + row, in.get(row * columns + column));
            }
        }
    }

    /** The length of each number's Collatz sequence: a loop that every item leaves on its own. */
    public static void collatz(IntArray steps) {
        for (@Parallel int i = 0; i < steps.getSize(); i++) {
            int count = 0;
            for (long n = i + 1; n != 1; count++) {
                n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            }
            steps.set(i, count);
        }
    }

    /** One sum for each group, whose size is a power of two up to 256. */
    public static void groupSums(KernelContext context, FloatArray values, FloatArray sums) {
        float[] partial = context.allocateFloatLocalArray(256);
        int item = context.localIdx;
        partial[item] = values.get(context.globalIdx);
        for (int stride = context.localGroupSizeX / 2; stride > 0; stride /= 2) {
            context.localBarrier();
            if (item < stride) {
                partial[item] += partial[item + stride];
            }
        }
        if (item == 0) {
            sums.set(context.groupIdx, partial[0]);
        }
    }
}
