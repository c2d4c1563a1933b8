package bench;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** The kernels of bench/abstraction.py. */
public final class Abstractions {
    private static final float SOFTENING = 0.01f;

    private Abstractions() {}

    public static void saxpyOnArrays(float a, float[] x, float[] y) {
        for (@Parallel int i = 0; i < y.length; i++) {
            y[i] = a * x[i] + y[i];
        }
    }

    public static void saxpyOnFloatArray(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    public static void nbodyOnArrays(float[] position, float[] mass, float[] acceleration) {
        for (@Parallel int i = 0; i < mass.length; i++) {
            float x = position[3 * i];
            float y = position[3 * i + 1];
            float z = position[3 * i + 2];
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (int j = 0; j < mass.length; j++) {
                float dx = position[3 * j] - x;
                float dy = position[3 * j + 1] - y;
                float dz = position[3 * j + 2] - z;
                float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
                float pull = mass[j] * inverse * inverse * inverse;
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            acceleration[3 * i] = ax;
            acceleration[3 * i + 1] = ay;
            acceleration[3 * i + 2] = az;
        }
    }

    public static void nbodyOnFloat3(
            VectorFloat3 position, FloatArray mass, VectorFloat3 acceleration) {
        for (@Parallel int i = 0; i < mass.getSize(); i++) {
            Float3 own = position.get(i);
            Float3 sum = new Float3(0, 0, 0);
            for (int j = 0; j < mass.getSize(); j++) {
                Float3 d = Float3.sub(position.get(j), own);
                float inverse = 1 / (float) Math.sqrt(Float3.dot(d, d) + SOFTENING);
                float pull = mass.get(j) * inverse * inverse * inverse;
                sum = Float3.add(sum, Float3.mult(d, pull));
            }
            acceleration.set(i, sum);
        }
    }

    public static void sum(FloatArray x, @Reduce FloatArray total) {
        total.set(0, 0);
        for (@Parallel int i = 0; i < x.getSize(); i++) {
            total.set(0, total.get(0) + x.get(i));
        }
    }
}
