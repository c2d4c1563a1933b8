package tc;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/** The way to a value, from one of a task's arguments or from a static field; see {@code tc_jvm}. */
final class Path {
    /** The argument, or -1 if the first field is static. */
    private final int argument;
    private final Field[] fields;

    Path(int argument, Field[] fields) {
        this.argument = argument;
        this.fields = fields;
    }

    boolean isStatic() {
        return argument < 0;
    }

    boolean isArgument(int number) {
        return argument == number && fields.length == 0;
    }

    /** The last step, or null for an argument itself, which a task never changes. */
    Field field() {
        return fields.length == 0 ? null : fields[fields.length - 1];
    }

    Object valueIn(Object[] arguments) {
        return follow(arguments, fields.length);
    }

    /** The object that has the last field, or null if that is static. */
    Object ownerIn(Object[] arguments) {
        return follow(arguments, fields.length - 1);
    }

    private Object follow(Object[] arguments, int steps) {
        Object value = isStatic() ? null : arguments[argument];
        for (int step = 0; step < steps; step++) {
            value = read(fields[step], value);
        }
        return value;
    }

    /** The field has been made accessible. */
    static Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException error) {
            throw new AssertionError(error);
        }
    }

    /** As {@code tc_jvm} gives a number or a length. */
    static long bitsOf(Object value) {
        if (isFloat(value)) {
            return floatBitsOf(value);
        } else if (value instanceof Number number) {
            return number.longValue();
        } else if (value instanceof Character letter) {
            return letter;
        } else if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        } else if (value instanceof TornadoNativeArray array) {
            return array.getSize();
        } else if (value == null) {
            throw Failures.unsupported("a task's number is null", "pass a number");
        }
        return Array.getLength(value);
    }

    /** Like {@link #bitsOf}, for a float parameter, to which Java also widens an integer. */
    static long floatBitsOf(Object value) {
        return Double.doubleToRawLongBits(value instanceof Float single ? single
                : value instanceof Double wide ? wide
                : value instanceof HalfFloat half ? half.getFloat32() : (double) bitsOf(value));
    }

    private static boolean isFloat(Object value) {
        return value instanceof Float || value instanceof Double
                || !(value instanceof Number) && value instanceof HalfFloat;
    }
}
