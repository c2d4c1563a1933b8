package tc;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells the compiler about classes and about one task's arguments, and notes what it has said. The
 * kernel then suits any arguments of which the same {@link Fact}s hold.
 *
 * <p>The library calls {@link #classFile}, {@link #classAt} and {@link #numberAt}. It cannot pass an
 * exception on, so the first one is kept until {@link #rethrow}.
 */
final class Answers {
    /** The class at a path, which is null for null; or else the number there. */
    record Fact(Path path, boolean isNumber, Class<?> type, long number) {
        boolean holdsFor(Object[] arguments) {
            Object value = path.valueIn(arguments);
            return isNumber ? Path.bitsOf(value) == number : (value == null ? null : value.getClass()) == type;
        }
    }

    private static final String REDUCE = "Luk/ac/manchester/tornado/api/annotations/Reduce;";

    /** The classes that name {@code @Reduce}. Reflection on annotations is too slow to try on all. */
    final List<Class<?>> reducing = new ArrayList<>();
    /** In the order of the questions, so that an object's class is tested before its fields are read. */
    final List<Fact> facts = new ArrayList<>();
    private final Object[] arguments;
    private final Map<String, Path> paths = new HashMap<>();
    private final Map<String, Fact> known = new HashMap<>();
    private final Map<String, Class<?>> classes = new HashMap<>();
    /** An argument may come from a loader that the kernel's own does not know. */
    private final List<ClassLoader> loaders = new ArrayList<>();
    private Throwable failure;

    Answers(ClassLoader loader, Object[] arguments) {
        this.arguments = arguments;
        loaders.add(loader);
    }

    private byte[] classFile(String name) {
        try {
            Class<?> type = classNamed(name);
            if (type == null || type.getClassLoader() == null) {
                return null;
            }
            try (InputStream file = type.getResourceAsStream("/" + name + ".class")) {
                byte[] bytes = file == null ? null : file.readAllBytes();
                if (bytes != null && new String(bytes, StandardCharsets.ISO_8859_1).contains(REDUCE)) {
                    reducing.add(type);
                }
                return bytes;
            }
        } catch (IOException | RuntimeException | Error error) {
            return failed(error);
        }
    }

    private byte[] classAt(String path) {
        try {
            Class<?> type = fact(path, false).type;
            return type == null ? null : nameOf(type).getBytes(StandardCharsets.UTF_8);
        } catch (RuntimeException | Error error) {
            return failed(error);
        }
    }

    private long numberAt(String path) {
        try {
            return fact(path, true).number;
        } catch (RuntimeException | Error error) {
            failed(error);
            return 0;
        }
    }

    private byte[] failed(Throwable error) {
        failure = failure == null ? error : failure;
        return null;
    }

    void rethrow() {
        if (failure instanceof RuntimeException exception) {
            throw exception;
        } else if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw Failures.of("TC-E1001", Failures.text("TC-E1001", "cannot read a class: " + failure,
                    "check the class path"));
        }
    }

    /** Each question gets one answer, even if another thread changes the value meanwhile. */
    private Fact fact(String text, boolean isNumber) {
        String question = (isNumber ? "#" : "") + text;
        Fact fact = known.get(question);
        if (fact == null) {
            Path path = path(text);
            Object value = path.valueIn(arguments);
            Class<?> type = isNumber || value == null ? null : value.getClass();
            if (type != null) {
                remember(type);
            }
            fact = new Fact(path, isNumber, type, isNumber ? Path.bitsOf(value) : 0);
            known.put(question, fact);
            facts.add(fact);
        }
        return fact;
    }

    Path path(String text) {
        Path path = paths.get(text);
        if (path == null) {
            String[] steps = text.split(";");
            int first = steps[0].indexOf('.') < 0 ? 1 : 0;
            Field[] fields = new Field[steps.length - first];
            for (int step = first; step < steps.length; step++) {
                fields[step - first] = field(steps[step]);
            }
            path = new Path(first == 0 ? -1 : Integer.parseInt(steps[0]), fields);
            paths.put(text, path);
        }
        return path;
    }

    private Field field(String step) {
        int dot = step.indexOf('.');
        try {
            Field field = classNamed(step.substring(0, dot)).getDeclaredField(step.substring(dot + 1));
            if (field.trySetAccessible()) {
                return field;
            }
            Class<?> owner = field.getDeclaringClass();
            throw Failures.unsupported("tc may not read " + field, "pass --add-opens " + owner.getModule().getName()
                    + "/" + owner.getPackageName() + "=ALL-UNNAMED");
        } catch (NoSuchFieldException error) {
            throw Failures.unsupported("the class file of " + step + " is not the one that the JVM has loaded",
                    "start the program again");
        }
    }

    private Class<?> classNamed(String name) {
        for (int index = 0; !classes.containsKey(name) && index < loaders.size(); index++) {
            try {
                remember(Class.forName(name.replace('/', '.'), false, loaders.get(index)));
            } catch (ClassNotFoundException | NoClassDefFoundError absent) {
                // The next loader may have it. If none does, the compiler says where it is needed.
            }
        }
        return classes.get(name);
    }

    private void remember(Class<?> type) {
        Class<?> other = classes.putIfAbsent(nameOf(type), type);
        if (other != null && other != type) {
            throw Failures.unsupported("a task uses two classes called " + type.getName() + ", of different loaders",
                    "load the class once");
        } else if (!loaders.contains(type.getClassLoader())) {
            loaders.add(type.getClassLoader());
        }
    }

    private static String nameOf(Class<?> type) {
        return type.getName().replace('.', '/');
    }
}
