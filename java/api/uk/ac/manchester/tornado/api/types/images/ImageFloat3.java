package uk.ac.manchester.tornado.api.types.images;

import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** An image of {@link Float3} pixels, row after row. */
public final class ImageFloat3 {
    private final FloatArray storage;
    private final int width;
    private final int height;

    public ImageFloat3(int width, int height, FloatArray storage) {
        this.width = width;
        this.height = height;
        this.storage = storage;
    }

    /** Returns a copy. */
    public Float3 get(int x, int y) {
        return pixels().get(y * width + x);
    }

    public void set(int x, int y, Float3 value) {
        pixels().set(y * width + x, value);
    }

    public int X() {
        return width;
    }

    public int Y() {
        return height;
    }

    private VectorFloat3 pixels() {
        return new VectorFloat3(width * height, storage);
    }
}
