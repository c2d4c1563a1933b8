package uk.ac.manchester.tornado.api.types;

/** The two floats of 8 bits, named after their bits of exponent and of fraction. */
public final class FP8 {
    private FP8() {}

    /** This one has no infinity, and is NaN only if all of its seven bits are set. */
    public static float e4m3ToFloat(byte bits) {
        return (bits & 0x7f) == 0x7f ? Float.NaN : decode(bits, 4, 3, false);
    }

    public static float e5m2ToFloat(byte bits) {
        return decode(bits, 5, 2, true);
    }

    /** {@code bits} has its sign extended. */
    static float decode(int bits, int exponentBits, int fractionBits, boolean hasInfinity) {
        int top = (1 << exponentBits) - 1;
        int exponent = bits >> fractionBits & top;
        int fraction = bits & (1 << fractionBits) - 1;
        int whole = exponent == 0 ? 2 * fraction : (1 << fractionBits) + fraction;
        float size = Math.scalb((float) whole, exponent - top / 2 - fractionBits);
        if (hasInfinity && exponent == top) {
            size = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
        }
        return bits < 0 ? -size : size;
    }
}
