package cli;

import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Two kernels of one name. */
public final class Overloads {
    private Overloads() {}

    public static void fill(int[] values, int value) {
        for (@Parallel int i = 0; i < values.length; i++) {
            values[i] = value;
        }
    }

    public static void fill(float[] values, float value) {
        for (@Parallel int i = 0; i < values.length; i++) {
            values[i] = value;
        }
    }
}
