package uk.ac.manchester.tornado.api;

import java.util.function.Supplier;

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

    /** Items allocate in the same order, so the position of a call identifies its array. */
    private Object nextLocalArray(Supplier<Object> create) {
        return workGroup.localArray(allocations++, create);
    }
}
