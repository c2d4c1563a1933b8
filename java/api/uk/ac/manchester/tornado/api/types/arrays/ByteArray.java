package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code byte} values, zero at first. */
public final class ByteArray {
    private final byte[] elements;

    public ByteArray(int size) {
        elements = new byte[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static ByteArray fromArray(byte[] values) {
        ByteArray array = new ByteArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public byte[] toHeapArray() {
        return elements.clone();
    }

    public byte get(int index) {
        return elements[index];
    }

    public void set(int index, byte value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
