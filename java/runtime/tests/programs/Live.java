package programs;

import static programs.Checks.equal;
import static programs.Checks.fails;
import static programs.Checks.once;
import static programs.Checks.plan;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.EVERY_EXECUTION;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.common.TornadoFunctions.Task1;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/** Kernels that depend on what the JVM has when they run. */
public final class Live {
    static final int FROM_A_PROPERTY = Integer.getInteger("no.such.property", 3);
    static final int[] TABLE = new int[2];
    private static final IntUnaryOperator NEGATE = number -> -number;
    static int offset;
    static long calls;

    private Live() {}

    enum Sign { PLUS, MINUS }

    abstract static class Shape {
        abstract int area();

        void measure(int[] out) {
            out[0] = area();
        }
    }

    static class Square extends Shape {
        int side = 3;
        /** No kernel reads it, so its cycle does not matter. */
        Square self = this;

        @Override
        int area() {
            return side * side;
        }
    }

    static final class Cube extends Square {
        @Override
        void measure(int[] out) {
            out[0] = area() * side + offset;
        }
    }

    static final class Strip extends Shape {
        int[] widths = {4, 1};

        @Override
        int area() {
            return widths[0] + widths[1];
        }
    }

    static final class Scene {
        Shape shape;
        int total;
        boolean isDone;
    }

    public static final class Plugin implements Task1<int[]> {
        public Plugin() {}

        @Override
        public void apply(int[] out) {
            out[0] = 42;
        }
    }

    private static TaskGraph giving(Object out) {
        return new TaskGraph("g").transferToHost(EVERY_EXECUTION, out);
    }

    static void area(Scene scene, int[] out) {
        out[0] = scene.shape == null ? -1 : scene.shape.area();
    }

    static void testObjectsHaveTheirOwnClassesAndPresentFields() {
        Scene scene = new Scene();
        int[] out = new int[1];
        TornadoExecutionPlan plan = plan(giving(out).transferToDevice(EVERY_EXECUTION, scene).task("t", Live::area, scene, out));
        Square square = new Square();
        Strip strip = new Strip();
        for (Runnable change : new Runnable[] {() -> {}, () -> scene.shape = square, () -> square.side = 5,
            () -> scene.shape = strip, () -> strip.widths[1] = 7, () -> strip.widths = new int[] {1, 1},
            () -> scene.shape = square, () -> scene.shape = null}) {
            change.run();
            plan.execute();
            int[] expected = new int[1];
            area(scene, expected);
            equal(expected, out);
        }
    }

    static void testABoundMethodIsTheReceiversOwn() {
        int[] out = new int[1];
        offset = 100;
        for (Shape shape : new Shape[] {new Square(), new Cube(), new Strip()}) {
            once(giving(out).task("t", shape::measure, out));
            int[] expected = new int[1];
            shape.measure(expected);
            equal(expected, out);
        }
    }

    static void widened(long whole, double real, float single, double[] out) {
        out[0] = whole + real + single;
    }

    static void testCapturedAndWidenedValues() {
        int[] captured = {5};
        char letter = 'A';
        double[] out = new double[1];
        once(giving(out).task("t", (Short small, Boolean flag, double[] result) -> {
            result[0] = flag ? captured[0] + letter + small : 0;
        }, (short) -7, true, out));
        equal(63.0, out[0]);
        once(giving(out).<Integer, Float, Integer, double[]>task("t", Live::widened, -1, 0.5f, 4, out));
        equal(3.5, out[0]);
    }

    static void statics(int[] out) {
        int[] own = new int[FROM_A_PROPERTY];
        out[0] = NEGATE.applyAsInt(TABLE[0]) + offset + own.length + Sign.MINUS.ordinal();
        TABLE[1]++;
        calls++;
    }

    static void testStaticFields() {
        int[] out = new int[1];
        TornadoExecutionPlan plan = plan(giving(out).task("t", Live::statics, out));
        for (int round = 1; round <= 2; round++) {
            TABLE[0] = 10 * round;
            offset = 1000 * round;
            plan.execute();
            equal(990 * round + 4, out[0]);
            equal(round, TABLE[1]);
            equal((long) round, calls);
        }
    }

    static void count(Scene scene, Scene same, AtomicInteger seen) {
        scene.total += 2;
        same.total *= 3;
        scene.isDone = true;
        for (@Parallel int i = 0; i < 10; i++) {
            seen.incrementAndGet();
        }
    }

    static void testAssignedFieldsReachLaterTasksAndTheHost() {
        Scene scene = new Scene();
        AtomicInteger seen = new AtomicInteger(5);
        int[] out = new int[1];
        TornadoExecutionPlan plan = plan(giving(out).task("count", Live::count, scene, scene, seen)
                .task("read", (Scene given, int[] result) -> result[0] = given.total, scene, out));
        plan.execute();
        equal(new Object[] {6, 6, true, 15}, new Object[] {out[0], scene.total, scene.isDone, seen.get()});
        scene.total = 10;
        plan.execute();
        equal(new int[] {36, 36, 25}, new int[] {out[0], scene.total, seen.get()});
    }

    static void sized(Square square, int[] out) {
        int[] own = new int[square.side + out.length];
        for (int i = 1; i < own.length; i++) {
            own[i] = own[i / 2] + i;
        }
        out[0] = own[own.length - 1];
    }

    static void testAPrivateArrayTakesItsSizeFromTheArguments() {
        Square square = new Square();
        int[] out = new int[2], expected = new int[2];
        TornadoExecutionPlan plan = plan(giving(out).task("t", Live::sized, square, out));
        for (int side : new int[] {3, 40, 3}) {
            square.side = side;
            plan.execute();
            sized(square, expected);
            equal(expected, out);
        }
    }

    /** It has a {@link Plugin} of its own, in memory, that stores 43. */
    private static final class Loader extends ClassLoader {
        private final byte[] file;
        private final boolean offersFile;

        Loader(boolean offersFile) throws IOException {
            this.offersFile = offersFile;
            try (InputStream original = Live.class.getResourceAsStream("Live$Plugin.class")) {
                String text = new String(original.readAllBytes(), StandardCharsets.ISO_8859_1);
                file = text.replace("\u0010*O", "\u0010+O").getBytes(StandardCharsets.ISO_8859_1);
            }
        }

        @SuppressWarnings("unchecked")
        Task1<int[]> plugin() throws ReflectiveOperationException {
            return (Task1<int[]>) defineClass(null, file, 0, file.length).getConstructor().newInstance();
        }

        @Override
        public InputStream getResourceAsStream(String name) {
            return offersFile ? new ByteArrayInputStream(file) : null;
        }
    }

    static void testClassesComeFromTheirOwnLoaders() throws IOException, ReflectiveOperationException {
        int[] out = new int[1];
        once(giving(out).task("t", new Plugin(), out));
        equal(42, out[0]);
        once(giving(out).task("t", new Loader(true).plugin(), out));
        equal(43, out[0]);
        TaskGraph hidden = giving(out).task("t", new Loader(false).plugin(), out);
        fails(TornadoBailoutRuntimeException.class, () -> once(hidden), "TC-E1004", "class loader");
        TaskGraph twins = giving(out).task("t", (Task1<int[]> one, Task1<int[]> other) -> {}, new Plugin(), new Loader(true).plugin());
        fails(TornadoRuntimeException.class, () -> once(twins), "two classes");
    }

    static void half(HalfFloat half, float[] out) {
        out[0] = half.getHalfFloatValue();
        out[1] = half.getHalfFloatValue() + 0;
    }

    static void testAHalfsBitsAsAFloatAreItsValueUnlessStrict() {
        float[] out = new float[2];
        TaskGraph graph = giving(out).task("t", Live::half, new HalfFloat(-1.5f), out);
        short bits = Float.floatToFloat16(-1.5f);
        once(graph);
        equal(new float[] {-1.5f, bits}, out);
        System.setProperty("tc.strictFp", "true");
        once(graph);
        System.clearProperty("tc.strictFp");
        equal(new float[] {bits, bits}, out);
    }

    static void testWhatCannotRunIsRefused() {
        int[] out = new int[1];
        TornadoExecutionPlan lacking = plan(new TaskGraph("g").task("t", Live::widened, 1L, 2.0, (Float) null, new double[1]));
        fails(TornadoRuntimeException.class, lacking::execute, "null");
        fails(TornadoRuntimeException.class, lacking::execute, "null");
        fails(TornadoBailoutRuntimeException.class,
                () -> once(giving(out).task("t", (int[] it) -> it[0] = (int) System.nanoTime(), out)), "TC-E1010", "Live.java:");
        fails(TornadoRuntimeException.class,
                () -> once(giving(out).task("t", (int[][] it) -> it[0][0] = 1, new int[1][1])), "TC-E1007");
        fails(TornadoRuntimeException.class, () -> giving(out).task("t", java.util.Arrays::fill, out, 1), "JDK");
        fails(TornadoRuntimeException.class, () -> once(giving(out).task("t", Live::area, (Scene) null, out)), "null");
    }
}
