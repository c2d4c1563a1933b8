package cli;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.matrix.Matrix2DFloat;

/** Kernels whose arrays take their sizes from the arguments, and one that takes a half float. */
public final class Sizes {
    private Sizes() {}

    public static void rowCopy(Matrix2DFloat m, float[] extra, int at) {
        float[] row = new float[m.getNumColumns() + extra.length];
        for (int j = 0; j < m.getNumColumns(); j++) {
            row[j] = m.get(at, j);
        }
        extra[0] = row[(int) extra[1]];
    }

    public static void mirror(KernelContext context, int[] out, int spare) {
        int[] ids = context.allocateIntLocalArray(context.localGroupSizeX + spare);
        ids[context.localIdx] = context.globalIdx;
        context.localBarrier();
        out[context.globalIdx] = ids[context.localGroupSizeX - 1 - context.localIdx];
    }

    public static void widen(HalfFloat half, float[] out) {
        out[0] = half.getFloat32();
    }

    public static void widenBits(HalfFloat half, float[] out) {
        out[0] = half.getHalfFloatValue();
    }
}
