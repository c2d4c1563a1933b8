package uk.ac.manchester.tornado.api.types.matrix;

import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** A matrix of floats, row after row. */
public final class Matrix2DFloat {
    private final FloatArray storage;
    private final int rows;
    private final int columns;

    public Matrix2DFloat(int rows, int columns, FloatArray storage) {
        this.rows = rows;
        this.columns = columns;
        this.storage = storage;
    }

    public float get(int row, int column) {
        return storage.get(row * columns + column);
    }

    public void set(int row, int column, float value) {
        storage.set(row * columns + column, value);
    }

    public int getNumRows() {
        return rows;
    }

    public int getNumColumns() {
        return columns;
    }
}
