package uk.ac.manchester.tornado.api.types;

/** An IEEE 754 float of 16 bits. Java 8 has no conversions for it, so they are spelled out. */
public class HalfFloat {
    private final short bits;

    public HalfFloat(short bits) {
        this.bits = bits;
    }

    /** Rounds to the nearest, with ties to even. */
    public HalfFloat(float value) {
        float size = Math.abs(value);
        int exponent = Math.max(Math.getExponent(size), -14);
        int rounded = (exponent + 14 << 10) + (int) Math.rint(size * powerOfTwo(10 - exponent));
        int sign = Float.floatToRawIntBits(value) >> 31 & 0x8000;
        bits = (short) (value != value ? 0x7e00 : sign | (size < 65536 ? rounded : 0x7c00));
    }

    public short getHalfFloatValue() {
        return bits;
    }

    public float getFloat32() {
        int exponent = bits >> 10 & 31;
        int fraction = bits & 1023;
        float size;
        if (exponent == 31) {
            size = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
        } else {
            size = (exponent == 0 ? 2 * fraction : 1024 + fraction) * powerOfTwo(exponent - 25);
        }
        return bits < 0 ? -size : size;
    }

    private static float powerOfTwo(int exponent) {
        return Float.intBitsToFloat(exponent + 127 << 23);
    }
}
