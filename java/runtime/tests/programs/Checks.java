package programs;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import tc.Tc;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Runs each method whose name starts with {@code test}, in the classes that are named. */
public final class Checks {
    private Checks() {}

    public static void main(String[] names) throws ReflectiveOperationException {
        Tc.install();
        for (String name : names) {
            Method[] methods = Class.forName("programs." + name).getDeclaredMethods();
            Arrays.sort(methods, Comparator.comparing(Method::getName));
            for (Method method : methods) {
                try {
                    if (method.getName().startsWith("test")) {
                        method.invoke(null);
                    }
                } catch (InvocationTargetException failure) {
                    failure.getCause().printStackTrace();
                }
            }
            System.out.println(name + " ran");
        }
    }

    static TornadoExecutionPlan plan(TaskGraph graph) {
        return new TornadoExecutionPlan(graph.snapshot());
    }

    static void once(TaskGraph graph) {
        try (TornadoExecutionPlan plan = plan(graph)) {
            plan.execute();
        }
    }

    static FloatArray floats(float... values) {
        FloatArray array = new FloatArray(values.length);
        for (int index = 0; index < values.length; index++) {
            array.set(index, values[index]);
        }
        return array;
    }

    static void holds(FloatArray array, float... expected) {
        equal(expected, array.toHeapArray());
    }

    static void equal(Object expected, Object found) {
        if (!Objects.deepEquals(expected, found)) {
            throw new AssertionError("expected and found " + Arrays.deepToString(new Object[] {expected, found}));
        }
    }

    /** The exception's message must have each of {@code parts}. */
    static void fails(Class<? extends RuntimeException> type, Runnable work, String... parts) {
        try {
            work.run();
        } catch (RuntimeException error) {
            if (error.getClass() == type && Arrays.stream(parts).allMatch(error.getMessage()::contains)) {
                return;
            }
            throw error;
        }
        throw new AssertionError("nothing was thrown");
    }
}
