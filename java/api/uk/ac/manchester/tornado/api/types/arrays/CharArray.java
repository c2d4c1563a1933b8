package uk.ac.manchester.tornado.api.types.arrays;

/** A fixed number of {@code char} values, zero at first. */
public final class CharArray {
    private final char[] elements;

    public CharArray(int size) {
        elements = new char[size];
    }

    /** Returns an array with a copy of {@code values}. */
    public static CharArray fromArray(char[] values) {
        CharArray array = new CharArray(values.length);
        System.arraycopy(values, 0, array.elements, 0, values.length);
        return array;
    }

    /** Returns a copy of the elements. */
    public char[] toHeapArray() {
        return elements.clone();
    }

    public char get(int index) {
        return elements[index];
    }

    public void set(int index, char value) {
        elements[index] = value;
    }

    public int getSize() {
        return elements.length;
    }
}
