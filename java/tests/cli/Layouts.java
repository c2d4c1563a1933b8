package cli;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Kernels with each kind of parameter that TornadoVM's ABI has, and one that it lacks. */
public final class Layouts {
    void mixed(FloatArray x, short amount, long[] y) {
        for (@Parallel int i = 0; i < x.getSize(); i++) {
            x.set(i, x.get(i) + amount);
            y[i] = y.length + i;
        }
    }

    static void boxed(Integer value, int[] out) {
        out[0] = value;
    }

    static void sum(float[] x, @Reduce float[] total) {
        for (@Parallel int i = 0; i < x.length; i++) {
            total[0] += x[i];
        }
    }
}
