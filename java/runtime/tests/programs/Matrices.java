package programs;

import static programs.Checks.equal;
import static programs.Checks.fails;
import static programs.Checks.plan;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.EVERY_EXECUTION;
import static uk.ac.manchester.tornado.api.enums.MMAShape.M16N8K16;
import static uk.ac.manchester.tornado.api.enums.MMAShape.M16N8K32;

import java.util.Random;
import java.util.function.IntUnaryOperator;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.common.TornadoFunctions.Task4;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Each kernel computes {@code 1 + A * B}, on small integers that every format holds exactly. */
final class Matrices {
    private Matrices() {}

    private static void run(Task4<KernelContext, int[], int[], FloatArray> kernel, int[] a, int[] b, FloatArray c) {
        // The warp lies across two rows of the group.
        long[] warp = {16, 2, 1};
        plan(new TaskGraph("g").task("t", kernel, new KernelContext(), a, b, c).transferToHost(EVERY_EXECUTION, c))
                .withGridScheduler(Grids.scheduling(warp, warp, null)).execute();
    }

    private static void check(Task4<KernelContext, int[], int[], FloatArray> kernel, int bits, IntUnaryOperator encode) {
        int inSlot = 16 / bits, depth = 16 * inSlot;
        Random random = new Random(1);
        int[] a = random.ints(16 * depth, -4, 5).toArray(), b = random.ints(depth * 8, -4, 5).toArray();
        int[] aTile = new int[128], bTile = new int[64];
        float[] expected = new float[128];
        for (int place = 0; place < 128; place++) {
            int row = place / 8, column = place % 8;
            expected[place] = 1;
            for (int k = 0; k < depth; k++) {
                expected[place] += a[row * depth + k] * b[k * 8 + column];
                put(aTile, (row * depth + k) * bits, bits, encode.applyAsInt(a[row * depth + k]));
                put(bTile, (k / inSlot * 8 + column) * 16 + k % inSlot * bits, bits, encode.applyAsInt(b[k * 8 + column]));
            }
        }
        FloatArray c = new FloatArray(128);
        run(kernel, aTile, bTile, c);
        equal(expected, c.toHeapArray());
    }

    private static void put(int[] tile, int firstBit, int bits, int number) {
        tile[firstBit / 32] |= (number & (1 << bits) - 1) << firstBit % 32;
    }

    static void testHalves() {
        check((it, a, b, c) -> {
            HalfFloat[] tile = it.allocateHalfFloatLocalArray(256);
            for (int slot = it.localIdy * 16 + it.localIdx; slot < 128; slot += 32) {
                it.mmaStoreBSwizzled(tile, slot / 8, slot % 8, 8, new HalfFloat((short) (b[slot / 2] >> slot % 2 * 16)), 256);
            }
            it.localBarrier();
            float[] sums = it.mmaFragment(1);
            for (int round = 0; round < b.length / 64; round++) {
                sums = it.mma(it.mmaLoadA(a, 16, 512 * round), it.mmaLoadBSwizzled(tile, 16, 256), sums, M16N8K16);
            }
            it.mmaStore(sums, c, 0, 0, 8);
        }, 16, Float::floatToFloat16);
        check((it, a, b, c) -> it.mmaStore(it.mmaBF16(it.mmaLoadA(a, 16), it.mmaLoadB(b, 16), it.mmaFragment(1), M16N8K16), c, 0, 0, 8),
                16, number -> Float.floatToIntBits(number) >> 16);
    }

    static void testBytes() {
        // This stores the sums by NVIDIA's layout of an accumulator.
        check((it, a, b, c) -> {
            int[] sums = it.mmaInt8(it.mmaLoadAInt8(a, 32), it.mmaLoadBInt8(b, 32), it.mmaFragmentInt(1), M16N8K32);
            int lane = it.localIdy * 16 + it.localIdx;
            for (int i = 0; i < 4; i++) {
                c.set((lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2, sums[i]);
            }
        }, 8, number -> number);
        int[] e4m3 = {0x00, 0x38, 0x40, 0x44, 0x48};
        check((it, a, b, c) -> it.mmaStore(it.mmaFP8E4M3(it.mmaLoadAFP8(a, 32), it.mmaLoadBFP8(b, 32), it.mmaFragment(1), M16N8K32), c, 0, 0, 8),
                8, number -> e4m3[Math.abs(number)] | (number < 0 ? 0x80 : 0));
        check((it, a, b, c) -> it.mmaStore(it.mmaFP8E5M2(it.mmaLoadAFP8(a, 32), it.mmaLoadBFP8(b, 32), it.mmaFragment(1), M16N8K32), c, 0, 0, 8),
                8, number -> Float.floatToFloat16(number) >> 8);
    }

    static void testMisuse() {
        int[] tile = new int[128];
        FloatArray c = new FloatArray(128);
        fails(TornadoRuntimeException.class, () -> run((it, a, b, out) -> it.mmaLoadA(a, 16, 16), tile, tile, c), "TC-E5001");
        fails(TornadoRuntimeException.class, () -> run((it, a, b, out) -> it.mmaLoadA(a, 32), tile, tile, c), "is not 16");
        fails(TornadoBailoutRuntimeException.class, () -> run((it, a, b, out) ->
                it.mma(it.mmaLoadB(b, 16), it.mmaLoadA(a, 16), new float[4], M16N8K16), tile, tile, c), "FragmentA");
        fails(TornadoBailoutRuntimeException.class,
                () -> run((it, a, b, out) -> out.set(0, it.mmaLoadA(a, 16)[0].getFloat32()), tile, tile, c), "TC-E1012");
        fails(TornadoBailoutRuntimeException.class,
                () -> run((it, a, b, out) -> out.set(0, it.mmaLoadAInt8(a, 32)[0]), tile, tile, c), "TC-E1012");
        fails(TornadoBailoutRuntimeException.class, () -> run((it, a, b, out) ->
                out.set(0, it.mmaInt8(new byte[16], new byte[8], new int[4], M16N8K32)[0]), tile, tile, c), "TC-E1012");
    }
}
