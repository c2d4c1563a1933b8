package uk.ac.manchester.tornado.api.types.arrays;

import uk.ac.manchester.tornado.api.types.HalfFloat;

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

    /** The half float in two bytes, of which the low one comes first, at an even index. */
    public HalfFloat getHalfFloat(int index) {
        return new HalfFloat((short) (elements[even(index)] & 0xff | elements[index + 1] << 8));
    }

    public void setHalfFloat(int index, HalfFloat value) {
        elements[even(index) + 1] = (byte) (value.getHalfFloatValue() >> 8);
        elements[index] = (byte) value.getHalfFloatValue();
    }

    private static int even(int index) {
        if (index % 2 != 0) {
            throw new IllegalArgumentException("a half float is at an odd index");
        }
        return index;
    }

    public int getSize() {
        return elements.length;
    }
}
