package com.example;

import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.math.TornadoMath;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** Pairs of kernels that do the same work, on plain arrays and on TornadoVM's types. */
public final class Abstractions {
    private Abstractions() {}

    private static final float SOFTENING = 0.01f;

    public static void saxpyPlain(float a, float[] x, float[] y) {
        for (@Parallel int i = 0; i < y.length; i++) {
            y[i] = a * x[i] + y[i];
        }
    }

    public static void saxpy(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    public static void nbodyPlain(float[] positions, float[] masses, float[] out) {
        for (@Parallel int i = 0; i < out.length / 3; i++) {
            float x = positions[3 * i];
            float y = positions[3 * i + 1];
            float z = positions[3 * i + 2];
            float pullX = 0;
            float pullY = 0;
            float pullZ = 0;
            for (int j = 0; j < masses.length; j++) {
                float dx = positions[3 * j] - x;
                float dy = positions[3 * j + 1] - y;
                float dz = positions[3 * j + 2] - z;
                float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
                float scale = masses[j] * inverse * inverse * inverse;
                pullX += dx * scale;
                pullY += dy * scale;
                pullZ += dz * scale;
            }
            out[3 * i] = pullX;
            out[3 * i + 1] = pullY;
            out[3 * i + 2] = pullZ;
        }
    }

    public static void nbody(VectorFloat3 positions, FloatArray masses, VectorFloat3 out) {
        for (@Parallel int i = 0; i < out.getLength(); i++) {
            Float3 own = positions.get(i);
            Float3 pull = new Float3(0, 0, 0);
            for (int j = 0; j < masses.getSize(); j++) {
                Float3 d = Float3.sub(positions.get(j), own);
                float inverse = 1 / TornadoMath.sqrt(Float3.dot(d, d) + SOFTENING);
                float scale = masses.get(j) * inverse * inverse * inverse;
                pull = Float3.add(pull, Float3.mult(d, scale));
            }
            out.set(i, pull);
        }
    }
}
