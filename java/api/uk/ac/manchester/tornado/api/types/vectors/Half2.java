package uk.ac.manchester.tornado.api.types.vectors;

import uk.ac.manchester.tornado.api.types.HalfFloat;

/** Two half floats. */
public final class Half2 {
    private final short[] storage;

    public Half2(HalfFloat x, HalfFloat y) {
        storage = new short[] {x.getHalfFloatValue(), y.getHalfFloatValue()};
    }

    public HalfFloat getX() {
        return new HalfFloat(storage[0]);
    }

    public HalfFloat getY() {
        return new HalfFloat(storage[1]);
    }
}
