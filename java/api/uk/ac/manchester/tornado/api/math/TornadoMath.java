package uk.ac.manchester.tornado.api.math;

/** Single-precision forms of {@link Math}'s functions. */
public final class TornadoMath {
    private TornadoMath() {}

    public static float sqrt(float x) {
        return (float) Math.sqrt(x);
    }

    public static float exp(float x) {
        return (float) Math.exp(x);
    }

    public static float log(float x) {
        return (float) Math.log(x);
    }

    public static float sin(float x) {
        return (float) Math.sin(x);
    }

    public static float cos(float x) {
        return (float) Math.cos(x);
    }

    public static float tanh(float x) {
        return (float) Math.tanh(x);
    }

    public static float floor(float x) {
        return (float) Math.floor(x);
    }

    public static float pow(float x, float y) {
        return (float) Math.pow(x, y);
    }

    public static float abs(float x) {
        return Math.abs(x);
    }

    public static float min(float x, float y) {
        return Math.min(x, y);
    }

    public static float max(float x, float y) {
        return Math.max(x, y);
    }
}
