package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code long} values, zero at first. */
public final class LongArray {
    private final long[] elements;

    public LongArray(int size) {
        elements = new long[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static LongArray fromArray(long[] values) {
        LongArray array = new LongArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public long[] toHeapArray() {
        return elements.clone();
    }

    public long get(int index) {
        return elements[index];
    }

    public void set(int index, long value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
