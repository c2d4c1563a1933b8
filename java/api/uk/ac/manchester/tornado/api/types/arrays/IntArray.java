package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code int} values, zero at first. */
public final class IntArray {
    private final int[] elements;

    public IntArray(int size) {
        elements = new int[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static IntArray fromArray(int[] values) {
        IntArray array = new IntArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public int[] toHeapArray() {
        return elements.clone();
    }

    public int get(int index) {
        return elements[index];
    }

    public void set(int index, int value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
