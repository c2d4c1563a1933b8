package frontend;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Kernels to look up, and to read the IR of. */
public final class Sample {
    private Sample() {}

    static final class Inner {
        final int[] data = new int[1];
        int offset;
        String unused;

        void shift(Point by) {
            data[0] += offset + by.x;
        }
    }

    static final class Point {
        short x;
    }

    static void scale(FloatArray values, float factor) {
        for (@Parallel int i = 0, last = 1; i < values.getSize(); i++, last += 2) {
            values.set(i, values.get(i) * factor + last);
        }
    }

    static void fill(int[] a) {
        a[0] = 1;
    }

    static void fill(float[] a) {
        a[0] = 2;
    }

    static void sum(FloatArray values, @Reduce FloatArray total) {
        for (@Parallel int i = 0; i < values.getSize(); i++) {
            values.set(i, 2 * values.get(i));
        }
        for (@Parallel int i = 0; i < values.getSize(); i++) {
            addTo(total, values.get(i));
        }
    }

    private static void addTo(FloatArray total, float value) {
        total.set(0, total.get(0) + value);
    }

    static void guarded(int[] a) {
        assert a.length > 100 : "never tested";
        trace(false, a[0]);
        if (a[0] < 0) {
            throw new IllegalArgumentException("negative: " + (a[0] < -9 ? "very" : a[0]));
        }
        Point point = a[0] == 7 ? null : new Point();
        a[0] = point.x;
    }

    private static void trace(boolean isOn, int value) {
        if (isOn) {
            System.out.println(value);
        }
    }
}
