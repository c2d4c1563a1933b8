package uk.ac.manchester.tornado.api;

import java.util.Arrays;
import java.util.function.Supplier;
import uk.ac.manchester.tornado.api.enums.MMAShape;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.DoubleArray;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.LongArray;
import uk.ac.manchester.tornado.api.types.vectors.Half2;

/** One work-item's view of a launch. {@link Grid} runs a kernel that takes one on the JVM. */
public class KernelContext {
    /** The item's place in the grid. */
    public final Integer globalIdx, globalIdy, globalIdz;

    /** The item's place in its group. */
    public final Integer localIdx, localIdy, localIdz;

    /** The group's place in the grid. */
    public final Integer groupIdx, groupIdy, groupIdz;

    /** The number of items in the grid. */
    public final Integer globalGroupSizeX, globalGroupSizeY, globalGroupSizeZ;

    /** The number of items in a group. */
    public final Integer localGroupSizeX, localGroupSizeY, localGroupSizeZ;

    private static final int WARP = 32;

    private final WorkGroup workGroup;
    private int allocations;

    /** The context of a grid's only item. */
    public KernelContext() {
        this(new int[] {1, 1, 1}, new int[] {1, 1, 1}, new int[3], new int[3], new WorkGroup(1));
    }

    KernelContext(int[] global, int[] local, int[] group, int[] item, WorkGroup workGroup) {
        globalIdx = group[0] * local[0] + item[0];
        globalIdy = group[1] * local[1] + item[1];
        globalIdz = group[2] * local[2] + item[2];
        localIdx = item[0];
        localIdy = item[1];
        localIdz = item[2];
        groupIdx = group[0];
        groupIdy = group[1];
        groupIdz = group[2];
        globalGroupSizeX = global[0];
        globalGroupSizeY = global[1];
        globalGroupSizeZ = global[2];
        localGroupSizeX = local[0];
        localGroupSizeY = local[1];
        localGroupSizeZ = local[2];
        this.workGroup = workGroup;
    }

    /** Waits for the group's other items, and orders accesses to local arrays. */
    public void localBarrier() {
        workGroup.barrier();
    }

    /** Waits for the group's other items, and orders accesses to the kernel's array arguments. */
    public void globalBarrier() {
        workGroup.barrier();
    }

    public byte[] allocateByteLocalArray(int size) {
        return (byte[]) nextLocalArray(() -> new byte[size]);
    }

    public int[] allocateIntLocalArray(int size) {
        return (int[]) nextLocalArray(() -> new int[size]);
    }

    public long[] allocateLongLocalArray(int size) {
        return (long[]) nextLocalArray(() -> new long[size]);
    }

    public float[] allocateFloatLocalArray(int size) {
        return (float[]) nextLocalArray(() -> new float[size]);
    }

    public double[] allocateDoubleLocalArray(int size) {
        return (double[]) nextLocalArray(() -> new double[size]);
    }

    public HalfFloat[] allocateHalfFloatLocalArray(int size) {
        return (HalfFloat[]) nextLocalArray(() -> new HalfFloat[size]);
    }

    public Half2[] allocateHalf2LocalArray(int size) {
        return (Half2[]) nextLocalArray(() -> new Half2[size]);
    }

    public void atomicAdd(int[] array, int index, int value) {
        synchronized (array) {
            array[index] += value;
        }
    }

    public void atomicAdd(IntArray array, int index, int value) {
        synchronized (array) {
            array.set(index, array.get(index) + value);
        }
    }

    public void atomicAdd(LongArray array, int index, long value) {
        synchronized (array) {
            array.set(index, array.get(index) + value);
        }
    }

    public void atomicAdd(FloatArray array, int index, float value) {
        synchronized (array) {
            array.set(index, array.get(index) + value);
        }
    }

    public void atomicAdd(DoubleArray array, int index, double value) {
        synchronized (array) {
            array.set(index, array.get(index) + value);
        }
    }

    /** The sum over the item's warp. */
    public float simdSum(float value) {
        float sum = 0;
        for (float lane : exchange(value)) {
            sum += lane;
        }
        return sum;
    }

    /** The value of the item {@code delta} further on in the warp, or else the item's own. */
    public float simdShuffleDown(float value, int delta) {
        float[] lanes = exchange(value);
        int lane = numberInGroup() % WARP + delta;
        return lane < lanes.length ? lanes[lane] : value;
    }

    /** The value of the warp's first item. */
    public float simdBroadcastFirst(float value) {
        return exchange(value)[0];
    }

    // A warp multiplies matrices with these. They run only on a device.

    public native float[] mmaFragment(float value);

    public native int[] mmaFragmentInt(int value);

    public native HalfFloat[] mmaLoadA(int[] tile, int k);

    public native HalfFloat[] mmaLoadA(int[] tile, int k, int byteOffset);

    public native HalfFloat[] mmaLoadB(int[] tile, int k);

    public native HalfFloat[] mmaLoadB(int[] tile, int k, int byteOffset);

    public native HalfFloat[] mmaLoadBSwizzled(HalfFloat[] tile, int k);

    public native HalfFloat[] mmaLoadBSwizzled(HalfFloat[] tile, int k, int byteOffset);

    public native byte[] mmaLoadAInt8(int[] tile, int k);

    public native byte[] mmaLoadBInt8(int[] tile, int k);

    public native byte[] mmaLoadAFP8(int[] tile, int k);

    public native byte[] mmaLoadBFP8(int[] tile, int k);

    public native float[] mma(HalfFloat[] a, HalfFloat[] b, float[] c, MMAShape shape);

    public native float[] mmaBF16(HalfFloat[] a, HalfFloat[] b, float[] c, MMAShape shape);

    public native int[] mmaInt8(byte[] a, byte[] b, int[] c, MMAShape shape);

    public native float[] mmaFP8E4M3(byte[] a, byte[] b, float[] c, MMAShape shape);

    public native float[] mmaFP8E5M2(byte[] a, byte[] b, float[] c, MMAShape shape);

    public native void mmaStore(float[] sums, FloatArray matrix, int row, int column, int width);

    public native void mmaStoreInt(int[] sums, IntArray matrix, int row, int column, int width);

    public native void mmaStoreBSwizzled(HalfFloat[] tile, int row, int column, int width, HalfFloat value, int byteOffset);

    /** The value of each item of this warp. On the JVM, the whole group must call this together. */
    private float[] exchange(float value) {
        float[] all = allocateFloatLocalArray(localGroupSizeX * localGroupSizeY * localGroupSizeZ);
        all[numberInGroup()] = value;
        localBarrier();
        int first = numberInGroup() / WARP * WARP;
        return Arrays.copyOfRange(all, first, Math.min(first + WARP, all.length));
    }

    private int numberInGroup() {
        return (localIdz * localGroupSizeY + localIdy) * localGroupSizeX + localIdx;
    }

    /** Items allocate in the same order, so the position of a call identifies its array. */
    private Object nextLocalArray(Supplier<Object> create) {
        return workGroup.localArray(allocations++, create);
    }
}
