package uk.ac.manchester.tornado.api.types.collections;

import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** A fixed number of {@link Float3} values, with no padding between them. */
public final class VectorFloat3 {
    private final FloatArray storage;
    private final int length;

    public VectorFloat3(int length, FloatArray storage) {
        this.length = length;
        this.storage = storage;
    }

    /** Returns a copy. */
    public Float3 get(int index) {
        int first = 3 * index;
        return new Float3(storage.get(first), storage.get(first + 1), storage.get(first + 2));
    }

    public void set(int index, Float3 value) {
        for (int lane = 0; lane < 3; lane++) {
            storage.set(3 * index + lane, value.get(lane));
        }
    }

    public int getLength() {
        return length;
    }
}
