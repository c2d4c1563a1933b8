package harness;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/** Converts between little-endian bytes and kernel arguments, for Java and native arrays alike. */
public final class Values {
    private Values() {}

    /** Returns a value of {@code type}: a boxed primitive, a Java array or a native array. */
    public static Object decode(Class<?> type, byte[] bytes) throws ReflectiveOperationException {
        if (type.isPrimitive()) {
            return Array.get(decodeArray(type, bytes), 0);
        }
        if (type == HalfFloat[].class) {
            short[] bits = (short[]) decodeArray(short.class, bytes);
            HalfFloat[] halves = new HalfFloat[bits.length];
            Arrays.setAll(halves, i -> new HalfFloat(bits[i]));
            return halves;
        }
        if (type.isArray()) {
            return decodeArray(type.getComponentType(), bytes);
        }
        Class<?> heap = type.getMethod("toHeapArray").getReturnType();
        return type.getMethod("fromArray", heap).invoke(null, decode(heap, bytes));
    }

    /** The inverse of {@link #decode}, for arrays. */
    public static byte[] encode(Object array) throws ReflectiveOperationException {
        if (!array.getClass().isArray()) {
            return encode(array.getClass().getMethod("toHeapArray").invoke(array));
        }
        Class<?> element = array.getClass().getComponentType();
        ByteBuffer buffer = littleEndian(new byte[Array.getLength(array) * size(element)]);
        if (element == boolean.class) {
            for (boolean value : (boolean[]) array) {
                buffer.put((byte) (value ? 1 : 0));
            }
        } else if (element == HalfFloat.class) {
            for (HalfFloat half : (HalfFloat[]) array) {
                buffer.putShort(half.getHalfFloatValue());
            }
        } else if (element == byte.class) {
            buffer.put((byte[]) array);
        } else if (element == short.class) {
            buffer.asShortBuffer().put((short[]) array);
        } else if (element == char.class) {
            buffer.asCharBuffer().put((char[]) array);
        } else if (element == int.class) {
            buffer.asIntBuffer().put((int[]) array);
        } else if (element == long.class) {
            buffer.asLongBuffer().put((long[]) array);
        } else if (element == float.class) {
            buffer.asFloatBuffer().put((float[]) array);
        } else {
            buffer.asDoubleBuffer().put((double[]) array);
        }
        return buffer.array();
    }

    private static Object decodeArray(Class<?> element, byte[] bytes) {
        Object array = Array.newInstance(element, bytes.length / size(element));
        ByteBuffer buffer = littleEndian(bytes);
        if (element == boolean.class) {
            for (int i = 0; i < bytes.length; i++) {
                ((boolean[]) array)[i] = bytes[i] != 0;
            }
        } else if (element == byte.class) {
            buffer.get((byte[]) array);
        } else if (element == short.class) {
            buffer.asShortBuffer().get((short[]) array);
        } else if (element == char.class) {
            buffer.asCharBuffer().get((char[]) array);
        } else if (element == int.class) {
            buffer.asIntBuffer().get((int[]) array);
        } else if (element == long.class) {
            buffer.asLongBuffer().get((long[]) array);
        } else if (element == float.class) {
            buffer.asFloatBuffer().get((float[]) array);
        } else {
            buffer.asDoubleBuffer().get((double[]) array);
        }
        return array;
    }

    private static int size(Class<?> element) {
        if (element == boolean.class || element == byte.class) {
            return 1;
        }
        if (element == short.class || element == char.class || element == HalfFloat.class) {
            return 2;
        }
        return element == int.class || element == float.class ? 4 : 8;
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
