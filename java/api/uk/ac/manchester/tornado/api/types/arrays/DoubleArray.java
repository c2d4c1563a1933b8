package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code double} values, zero at first. */
public final class DoubleArray {
    private final double[] elements;

    public DoubleArray(int size) {
        elements = new double[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static DoubleArray fromArray(double[] values) {
        DoubleArray array = new DoubleArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public double[] toHeapArray() {
        return elements.clone();
    }

    public double get(int index) {
        return elements[index];
    }

    public void set(int index, double value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
