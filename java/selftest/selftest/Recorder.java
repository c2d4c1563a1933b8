package selftest;

import harness.Values;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import uk.ac.manchester.tornado.api.Grid;
import uk.ac.manchester.tornado.api.KernelContext;

/**
 * Runs {@link Kernels} on the JVM, and prints their inputs and outputs as the JSON that
 * {@code tc selftest} embeds. Values are little-endian bytes in hexadecimal.
 */
@Check
public final class Recorder {
    private static final long[] INTEGER_EDGES = {
        Integer.MIN_VALUE, Long.MIN_VALUE, 0, 1, -1, Integer.MAX_VALUE, Long.MAX_VALUE, 31, 32, 64, 128, 1 << 15,
    };
    private static final double[] FLOAT_EDGES = {
        Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0x1p31, -0x1p63, 0.5, 2.5, -1.5,
        Float.MAX_VALUE, Float.MIN_NORMAL,
    };

    /** By type and position, so that kernels share them. */
    private final Map<String, String> inputs = new TreeMap<>();

    private Recorder() {}

    public static void main(String[] args) {
        Recorder recorder = new Recorder();
        String kernels = Arrays.stream(Kernels.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .sorted(Comparator.comparing(Method::getName))
                .map(recorder::record)
                .collect(Collectors.joining(",\n"));
        String inputs = recorder.inputs.entrySet().stream()
                .map(input -> String.format("\"%s\": \"%s\"", input.getKey(), input.getValue()))
                .collect(Collectors.joining(",\n"));
        System.out.print("{\"format\": 1, \"inputs\": {\n" + inputs + "\n}, \"kernels\": [\n" + kernels + "\n]}\n");
    }

    private String record(Method kernel) {
        Check check = (kernel.isAnnotationPresent(Check.class) ? kernel : Recorder.class).getAnnotation(Check.class);
        Class<?>[] types = kernel.getParameterTypes();
        Object[] arguments = new Object[types.length];
        List<String> names = new ArrayList<>();
        for (int i = 0; i < types.length; i++) {
            if (types[i] != KernelContext.class) {
                boolean isOutput = i == types.length - 1;
                String name = (isOutput ? "zeros" : "input" + names.size()) + " " + types[i].getSimpleName();
                arguments[i] = isOutput ? Array.newInstance(types[i].getComponentType(), Kernels.N) : input(types[i], names.size());
                inputs.put(name, hex(arguments[i]));
                names.add('"' + name + '"');
            }
        }
        String grid = types[0] != KernelContext.class ? ""
                : String.format("\"global\": %s, \"local\": %s, ", Arrays.toString(check.global()), Arrays.toString(check.local()));
        return String.format("{\"name\": \"%s\", %s\"strict\": %s, \"tolerance\": %s, \"arguments\": %s,\n %s}",
                kernel.getName(), grid, check.strict(), check.tolerance(), names, outcome(kernel, check, arguments));
    }

    private static String outcome(Method kernel, Check check, Object[] arguments) {
        try {
            new Grid(check.global(), check.local()).run(context -> invoke(kernel, arguments, context));
            return String.format("\"output\": \"%s\"", hex(arguments[arguments.length - 1]));
        } catch (ArrayIndexOutOfBoundsException | ArithmeticException thrown) {
            return String.format("\"throws\": \"%s\"", thrown.getMessage());
        }
    }

    private static void invoke(Method kernel, Object[] arguments, KernelContext context) {
        try {
            kernel.invoke(null, Arrays.stream(arguments).map(a -> a == null ? context : a).toArray());
        } catch (InvocationTargetException wrapped) {
            throw (RuntimeException) wrapped.getCause();
        } catch (IllegalAccessException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    /** The only scalar is a float. An array starts with edge values, in an order of its own. */
    private static Object input(Class<?> type, int position) {
        if (!type.isArray()) {
            return 1.7f;
        }
        Random random = new Random(position);
        Class<?> element = type.getComponentType();
        Object array = Array.newInstance(element, Kernels.N);
        for (int i = 0; i < Kernels.N; i++) {
            int edge = (i + position * (1 + i / 12)) % 12;
            long whole = i < 36 ? INTEGER_EDGES[edge] : random.nextLong();
            double real = i < 36 ? FLOAT_EDGES[edge] : Math.scalb(random.nextDouble() - 0.5, random.nextInt(50) - 10);
            switch (element.getName()) {
                case "byte": Array.setByte(array, i, (byte) whole); break;
                case "short": Array.setShort(array, i, (short) whole); break;
                case "char": Array.setChar(array, i, (char) whole); break;
                case "int": Array.setInt(array, i, (int) whole); break;
                case "long": Array.setLong(array, i, whole); break;
                case "float": Array.setFloat(array, i, (float) real); break;
                default: Array.setDouble(array, i, real);
            }
        }
        return array;
    }

    private static String hex(Object value) {
        Object array = value instanceof Float ? new float[] {(Float) value} : value;
        StringBuilder text = new StringBuilder();
        try {
            for (byte b : Values.encode(array)) {
                text.append(String.format("%02x", b));
            }
        } catch (ReflectiveOperationException unexpected) {
            throw new IllegalStateException(unexpected);
        }
        return text.toString();
    }
}
