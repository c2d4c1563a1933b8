package uk.ac.manchester.tornado.api.types.vectors;

/** Three floats. As in TornadoVM, it is mutable, and is built around an array. */
public final class Float3 {
    private final float[] storage;

    public Float3(float x, float y, float z) {
        storage = new float[] {x, y, z};
    }

    public static Float3 add(Float3 a, Float3 b) {
        return new Float3(a.getX() + b.getX(), a.getY() + b.getY(), a.getZ() + b.getZ());
    }

    public static Float3 sub(Float3 a, Float3 b) {
        return new Float3(a.getX() - b.getX(), a.getY() - b.getY(), a.getZ() - b.getZ());
    }

    public static Float3 mult(Float3 a, float b) {
        return new Float3(a.getX() * b, a.getY() * b, a.getZ() * b);
    }

    public static float dot(Float3 a, Float3 b) {
        return a.getX() * b.getX() + a.getY() * b.getY() + a.getZ() * b.getZ();
    }

    public float get(int lane) {
        return storage[lane];
    }

    public void set(int lane, float value) {
        storage[lane] = value;
    }

    public float getX() {
        return get(0);
    }

    public float getY() {
        return get(1);
    }

    public float getZ() {
        return get(2);
    }
}
