package harness;

import java.io.ByteArrayOutputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.images.ImageFloat3;
import uk.ac.manchester.tornado.api.types.matrix.Matrix2DFloat;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** The arguments that tc takes as one flat array, followed by any extents. */
final class Containers {
    private Containers() {}

    /** How many extents follow the array. */
    static int rank(Class<?> type) {
        if (type == Matrix2DFloat.class || type == ImageFloat3.class) {
            return 2;
        }
        int depth = type.getName().lastIndexOf('[') + 1;
        return depth > 1 ? depth : 0;
    }

    /** Also takes what {@link Values#decode} does. */
    static Object decode(Class<?> type, byte[] bytes, int[] extents)
            throws ReflectiveOperationException {
        if (type == AtomicInteger.class) {
            return new AtomicInteger((Integer) Values.decode(int.class, bytes));
        } else if (type == AtomicLong.class) {
            return new AtomicLong((Long) Values.decode(long.class, bytes));
        } else if (type == Float3.class) {
            float[] lanes = (float[]) Values.decode(float[].class, bytes);
            return new Float3(lanes[0], lanes[1], lanes[2]);
        } else if (type == VectorFloat3.class) {
            return new VectorFloat3(bytes.length / 12, floats(bytes));
        } else if (type == Matrix2DFloat.class) {
            return new Matrix2DFloat(extents[0], extents[1], floats(bytes));
        } else if (type == ImageFloat3.class) {
            return new ImageFloat3(extents[1], extents[0], floats(bytes));
        } else if (type == Integer[].class) {
            int[] numbers = (int[]) Values.decode(int[].class, bytes);
            return IntStream.of(numbers).boxed().toArray(Integer[]::new);
        } else if (extents.length < 2) {
            return Values.decode(type, bytes);
        }
        Object rows = Array.newInstance(type.getComponentType(), extents[0]);
        int[] inner = Arrays.copyOfRange(extents, 1, extents.length);
        for (int i = 0; i < extents[0]; i++) {
            int size = bytes.length / extents[0];
            byte[] row = Arrays.copyOfRange(bytes, i * size, (i + 1) * size);
            Array.set(rows, i, decode(type.getComponentType(), row, inner));
        }
        return rows;
    }

    /** The inverse of {@link #decode}, without the extents. */
    static byte[] encode(Object value) throws ReflectiveOperationException {
        if (value instanceof AtomicLong) {
            return Values.encode(new long[] {((AtomicLong) value).get()});
        } else if (value instanceof AtomicInteger || value instanceof Integer) {
            return Values.encode(new int[] {((Number) value).intValue()});
        } else if (value instanceof Object[] && !(value instanceof HalfFloat[])) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            for (Object element : (Object[]) value) {
                byte[] part = encode(element);
                bytes.write(part, 0, part.length);
            }
            return bytes.toByteArray();
        }
        for (Field field : value.getClass().getDeclaredFields()) {
            if (field.getName().equals("storage")) {
                field.setAccessible(true);
                return Values.encode(field.get(value));
            }
        }
        return Values.encode(value);
    }

    private static FloatArray floats(byte[] bytes) throws ReflectiveOperationException {
        return (FloatArray) Values.decode(FloatArray.class, bytes);
    }
}
