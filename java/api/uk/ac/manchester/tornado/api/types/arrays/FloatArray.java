package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code float} values, zero at first. */
public final class FloatArray {
    private final float[] elements;

    public FloatArray(int size) {
        elements = new float[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static FloatArray fromArray(float[] values) {
        FloatArray array = new FloatArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public float[] toHeapArray() {
        return elements.clone();
    }

    public float get(int index) {
        return elements[index];
    }

    public void set(int index, float value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
