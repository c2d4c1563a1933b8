package uk.ac.manchester.tornado.api.types.arrays;

import uk.ac.manchester.tornado.api.types.HalfFloat;

/** A fixed number of half floats, zero at first. */
public final class HalfFloatArray {
    private final short[] elements;

    public HalfFloatArray(int size) {
        elements = new short[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static HalfFloatArray fromArray(HalfFloat[] values) {
        HalfFloatArray array = new HalfFloatArray(values.length);
        for (int i = 0; i < values.length; i++) {
            array.set(i, values[i]);
        }
        return array;
    }

    /** Returns a copy of the elements. */
    public HalfFloat[] toHeapArray() {
        HalfFloat[] values = new HalfFloat[elements.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = get(i);
        }
        return values;
    }

    public HalfFloat get(int index) {
        return new HalfFloat(elements[index]);
    }

    public void set(int index, HalfFloat value) {
        elements[index] = value.getHalfFloatValue();
    }

    public int getSize() {
        return elements.length;
    }
}
