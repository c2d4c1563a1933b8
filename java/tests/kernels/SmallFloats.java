package kernels;

import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.BFloat16;
import uk.ac.manchester.tornado.api.types.FP8;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.ByteArray;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;
import uk.ac.manchester.tornado.api.types.vectors.Half2;

/** Floats of 8 and 16 bits. */
public final class SmallFloats {
    private SmallFloats() {}

    public static void decoders(short[] a, float[] out3, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            out3[i] = BFloat16.bf16ToFloat(a[i]);
            out3[n + i] = FP8.e4m3ToFloat((byte) i);
            out3[2 * n + i] = FP8.e5m2ToFloat((byte) i);
        }
    }

    public static void halvesInBytes(ByteArray a2, HalfFloatArray b, HalfFloat[] c) {
        for (@Parallel int i = 0; i < c.length; i++) {
            HalfFloat old = a2.getHalfFloat(2 * i);
            a2.setHalfFloat(2 * i, b.get(i));
            b.set(i, c[i]);
            c[i] = old;
        }
    }

    public static void localHalves_16(KernelContext context, float[] a) {
        HalfFloat[] from = context.allocateHalfFloatLocalArray(16);
        HalfFloat[] to = context.allocateHalfFloatLocalArray(16);
        int own = context.localIdx;
        from[own] = new HalfFloat(a[context.globalIdx]);
        for (int round = 0; round < context.groupIdx % 3; round++) {
            context.localBarrier();
            to[own] = own == 5 ? from[0] : from[own + 1 & from.length - 1];
            HalfFloat[] next = to;
            to = from;
            from = next;
        }
        context.localBarrier();
        a[context.globalIdx] = from[15 - own].getFloat32();
    }

    public static void localPairs_8(KernelContext context, HalfFloatArray a2) {
        Half2[] pairs = context.allocateHalf2LocalArray(context.localGroupSizeX);
        int i = 2 * context.globalIdx;
        pairs[context.localIdx] = new Half2(a2.get(i), a2.get(i + 1));
        context.localBarrier();
        Half2 other = pairs[pairs.length - 1 - context.localIdx];
        a2.set(i, other.getY());
        a2.set(i + 1, other.getX());
    }
}
