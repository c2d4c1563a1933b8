package uk.ac.manchester.tornado.api.types;

/** A float with 8 bits of exponent and 7 of fraction. */
public final class BFloat16 {
    private BFloat16() {}

    public static float bf16ToFloat(short bits) {
        return FP8.decode(bits, 8, 7, true);
    }
}
