import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Runs a Java kernel from Java, straight on memory segments. It needs JDK 22 or later.
 *
 * <p>Usage: java --enable-native-access=ALL-UNNAMED Saxpy.java LIBRARY CLASS_PATH
 */
public final class Saxpy {
    private static final int ARG_FLOAT = 3;
    private static final int ARG_INPUT = 4;
    private static final int ARG_OUTPUT = 5;
    private static final int F32 = 11;

    /** The size of a tc_arg, and the offsets of its fields. */
    private static final int ARG_BYTES = 32, KIND = 0, TYPE = 4, VALUE = 8, SIZE = 24;

    private final Arena arena;
    private final SymbolLookup library;

    private Saxpy(Arena arena, Path library) {
        this.arena = arena;
        this.library = SymbolLookup.libraryLookup(library, Arena.global());
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            new Saxpy(arena, Path.of(args[0])).run(args[1]);
        }
    }

    private void run(String classPath) throws Throwable {
        MemorySegment device = create("tc_device_open", MemorySegment.NULL);
        MemorySegment module = create("tc_module_from_class", classPath, "com.example.Kernels");
        MemorySegment saxpy = create("tc_kernel_compile", device, module, "saxpy", 0);

        MemorySegment x = arena.allocateFrom(JAVA_FLOAT, 1, 2, 3, 4, 5);
        MemorySegment y = arena.allocateFrom(JAVA_FLOAT, 10, 20, 30, 40, 50);
        MemorySegment args = arena.allocate(3 * ARG_BYTES, 8);
        args.set(JAVA_INT, KIND, ARG_FLOAT);
        args.set(JAVA_DOUBLE, VALUE, 2.0);
        setArray(args.asSlice(ARG_BYTES), ARG_INPUT, x);
        setArray(args.asSlice(2 * ARG_BYTES), ARG_OUTPUT, y);
        check(call(ADDRESS, "tc_kernel_launch", saxpy, MemorySegment.NULL, args, 3L));
        System.out.println(Arrays.toString(y.toArray(JAVA_FLOAT)));

        call(null, "tc_kernel_free", saxpy);
        call(null, "tc_module_free", module);
        call(null, "tc_device_free", device);
    }

    private static void setArray(MemorySegment arg, int kind, MemorySegment floats) {
        arg.set(JAVA_INT, KIND, kind);
        arg.set(JAVA_INT, TYPE, F32);
        arg.set(ADDRESS, VALUE, floats);
        arg.set(JAVA_LONG, SIZE, floats.byteSize());
    }

    /** Calls a function whose last parameter receives a new object. */
    private MemorySegment create(String name, Object... args) throws Throwable {
        MemorySegment out = arena.allocate(ADDRESS);
        Object[] all = Arrays.copyOf(args, args.length + 1);
        all[args.length] = out;
        check(call(ADDRESS, name, all));
        return out.get(ADDRESS, 0);
    }

    private void check(MemorySegment error) throws Throwable {
        if (!error.equals(MemorySegment.NULL)) {
            MemorySegment text = call(ADDRESS, "tc_error_text", error);
            String message = text.reinterpret(Long.MAX_VALUE).getString(0);
            call(null, "tc_error_free", error);
            throw new IllegalStateException(message);
        }
    }

    /** A program that launches often would keep each function's handle. */
    private MemorySegment call(MemoryLayout result, String name, Object... args) throws Throwable {
        MemoryLayout[] layouts = Arrays.stream(args).map(Saxpy::layout).toArray(MemoryLayout[]::new);
        FunctionDescriptor type = result == null
                ? FunctionDescriptor.ofVoid(layouts)
                : FunctionDescriptor.of(result, layouts);
        Object[] values = Arrays.stream(args)
                .map(arg -> arg instanceof String text ? arena.allocateFrom(text) : arg)
                .toArray();
        return (MemorySegment) Linker.nativeLinker()
                .downcallHandle(library.find(name).orElseThrow(), type)
                .invokeWithArguments(values);
    }

    private static MemoryLayout layout(Object arg) {
        return arg instanceof Integer ? JAVA_INT : arg instanceof Long ? JAVA_LONG : ADDRESS;
    }
}
