package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code short} values, zero at first. */
public final class ShortArray {
    private final short[] elements;

    public ShortArray(int size) {
        elements = new short[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static ShortArray fromArray(short[] values) {
        ShortArray array = new ShortArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public short[] toHeapArray() {
        return elements.clone();
    }

    public short get(int index) {
        return elements[index];
    }

    public void set(int index, short value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
