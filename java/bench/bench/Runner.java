package bench;

import harness.Values;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * Times one method of {@link Streams}, with the output of {@code tc run --json}. The arguments are
 * the method, the output folder, the number of launches, and the kernel's numbers and .npy files.
 */
public final class Runner {
    private static final int OPTIONS = 3;
    private static final int WARM_UP_LAUNCHES = 5;
    private static final long WARM_UP_NANOS = 2_000_000_000L;

    private Runner() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Method kernel = Arrays.stream(Streams.class.getMethods())
                .filter(method -> method.getName().equals(args[0]))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no kernel " + args[0]));
        Class<?>[] types = kernel.getParameterTypes();
        Object[] arguments = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            arguments[i] = parse(types[i], args[OPTIONS + i]);
        }

        kernel.invoke(null, arguments);
        for (int i = 0; i < types.length; i++) {
            if (types[i].isArray()) {
                save(arguments[i], args[OPTIONS + i], Paths.get(args[1], "arg" + i + ".npy"));
            }
        }

        long warm = System.nanoTime() + WARM_UP_NANOS;
        for (int i = 0; i < WARM_UP_LAUNCHES || System.nanoTime() < warm; i++) {
            kernel.invoke(null, arguments);
        }
        double[] launches = new double[Integer.parseInt(args[2])];
        for (int i = 0; i < launches.length; i++) {
            long start = System.nanoTime();
            kernel.invoke(null, arguments);
            launches[i] = (System.nanoTime() - start) / 1e6;
        }
        System.out.printf("{\"launch_ms\": %s, \"device\": \"%s %s\"}%n", Arrays.toString(launches),
                System.getProperty("java.vm.name"), System.getProperty("java.version"));
    }

    private static Object parse(Class<?> type, String word)
            throws IOException, ReflectiveOperationException {
        if (type == int.class) {
            return Integer.valueOf(word);
        }
        if (type == float.class) {
            return Float.valueOf(word);
        }
        byte[] npy = Files.readAllBytes(Paths.get(word));
        return Values.decode(type, Arrays.copyOfRange(npy, headerSize(npy), npy.length));
    }

    /** Writes the array under the header of the file that it came from. */
    private static void save(Object array, String source, Path target)
            throws IOException, ReflectiveOperationException {
        byte[] npy = Files.readAllBytes(Paths.get(source));
        try (OutputStream out = Files.newOutputStream(target)) {
            out.write(npy, 0, headerSize(npy));
            out.write(Values.encode(array));
        }
    }

    /** For version 1.0 of the format. */
    private static int headerSize(byte[] npy) {
        return 10 + (npy[8] & 0xff) + ((npy[9] & 0xff) << 8);
    }
}
