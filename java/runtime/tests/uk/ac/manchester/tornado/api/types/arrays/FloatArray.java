package uk.ac.manchester.tornado.api.types.arrays;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Stand-in: unlike the one for kernels alone, it lies outside the heap. */
public final class FloatArray extends TornadoNativeArray {
    private static final int HEADER = 16;

    private final MemorySegment whole;

    public FloatArray(int size) {
        this(Arena.ofAuto().allocate(HEADER + 4L * size, 4));
    }

    /** {@code whole} starts with the header. */
    public FloatArray(MemorySegment whole) {
        this.whole = whole;
    }

    public float get(int index) {
        return getSegment().getAtIndex(ValueLayout.JAVA_FLOAT, index);
    }

    public void set(int index, float value) {
        getSegment().setAtIndex(ValueLayout.JAVA_FLOAT, index, value);
    }

    public float[] toHeapArray() {
        return getSegment().toArray(ValueLayout.JAVA_FLOAT);
    }

    @Override
    public int getSize() {
        return (int) (getSegment().byteSize() / 4);
    }

    @Override
    public int getElementSize() {
        return 4;
    }

    @Override
    public MemorySegment getSegment() {
        return whole.asSlice(HEADER);
    }

    @Override
    public long getNumBytesOfSegmentWithHeader() {
        return whole.byteSize();
    }
}
