package programs;

import static programs.Checks.equal;
import static programs.Checks.fails;
import static programs.Checks.floats;
import static programs.Checks.holds;
import static programs.Checks.once;
import static programs.Checks.plan;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.EVERY_EXECUTION;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.FIRST_EXECUTION;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.UNDER_DEMAND;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.stream.IntStream;
import tc.Devices;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.TornadoRuntime;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoDeviceNotFound;
import uk.ac.manchester.tornado.api.exceptions.TornadoMemoryException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** When arrays are copied, and what a plan keeps. */
final class Data {
    private Data() {}

    static void add(FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, y.get(i) + x.get(i));
        }
    }

    static void gather(int[] indices, FloatArray x, float[] y) {
        for (@Parallel int i = 0; i < y.length; i++) {
            y[i] = x.get(indices[i]);
        }
    }

    private static TaskGraph adding(int sends, int fetches, FloatArray x, FloatArray y) {
        return new TaskGraph("g").transferToDevice(sends, x, y).task("add", Data::add, x, y).transferToHost(fetches, y);
    }

    static void testEveryExecutionSeesTheHost() {
        FloatArray x = floats(1, 2), y = floats(10, 20);
        TornadoExecutionPlan plan = plan(adding(EVERY_EXECUTION, EVERY_EXECUTION, x, y));
        plan.frame.mode = ProfilerMode.SILENT;
        plan.execute();
        x.set(0, 100);
        y.set(1, 0);
        plan.execute();
        holds(y, 111, 2);
        boolean isCpu = plan.graph(0).getDevice().getDeviceName().equals("cpu");
        equal(isCpu ? 0L : 3 * 24L, plan.graph(0).getTotalBytesTransferred());
        equal(true, plan.graph(0).getDeviceKernelTime() > 0 && plan.graph(0).getProfileLog().contains("g.add"));
    }

    static void testAFirstCopyLastsUntilTheMemoryIsFreed() {
        FloatArray x = floats(1, 2), y = floats(10, 20);
        TornadoExecutionPlan plan = plan(adding(FIRST_EXECUTION, EVERY_EXECUTION, x, y));
        plan.graph(0).withPreCompilation(plan.frame);
        x.set(1, 3);
        plan.execute();
        x.set(0, 100);
        y.set(1, 0);
        plan.execute();
        holds(y, 12, 26);
        equal(48L, plan.graph(0).getCurrentDeviceMemoryUsage());
        plan.close();
        equal(0L, plan.graph(0).getCurrentDeviceMemoryUsage());
        plan.execute();
        holds(y, 112, 29);
    }

    static void testResultsStayUntilTheyAreAskedFor() {
        FloatArray x = floats(1, 2, 3), y = floats(10, 20, 30);
        TornadoExecutionPlan plan = plan(adding(EVERY_EXECUTION, UNDER_DEMAND, x, y));
        plan.execute();
        holds(y, 10, 20, 30);
        plan.graph(0).syncRuntimeTransferToHost(y, 16 + 4, 4);
        holds(y, 10, 22, 30);
        fails(TornadoRuntimeException.class, () -> plan.graph(0).syncRuntimeTransferToHost(y, 16 + 8, 8), "not within");
        plan.graph(0).syncRuntimeTransferToHost(y);
        holds(y, 11, 22, 33);
    }

    static void sum(FloatArray x, @Reduce FloatArray total) {
        for (@Parallel int i = 0; i < x.getSize(); i++) {
            total.set(0, total.get(0) + x.get(i));
        }
    }

    static void testAReductionStartsFromItsFirstValueUnlessItIsSent() {
        for (int mode : new int[] {UNDER_DEMAND, FIRST_EXECUTION, EVERY_EXECUTION}) {
            FloatArray x = floats(1, 2), total = floats(100);
            TornadoExecutionPlan plan = plan(new TaskGraph("g").transferToDevice(EVERY_EXECUTION, x)
                    .transferToDevice(mode, total).task("sum", Data::sum, x, total).transferToHost(EVERY_EXECUTION, total));
            plan.execute();
            x.set(0, 10);
            plan.execute();
            holds(total, mode == EVERY_EXECUTION ? 115 : 112);
        }
    }

    static void testEachPlanHasItsOwnCopies() {
        FloatArray x = floats(1), y = floats(0);
        var graph = adding(FIRST_EXECUTION, EVERY_EXECUTION, x, y).snapshot();
        TornadoExecutionPlan first = new TornadoExecutionPlan(graph), second = new TornadoExecutionPlan(graph);
        first.execute();
        x.set(0, 100);
        second.execute();
        holds(y, 101);
        first.execute();
        holds(y, 2);
    }

    static void testALaterGraphFindsWhatAnEarlierOneLeft() {
        FloatArray x = floats(1, 2), y = floats(10, 20), z = floats(0, 0), last = floats(0);
        TaskGraph producer = new TaskGraph("a").transferToDevice(EVERY_EXECUTION, x)
                .task("add", Data::add, x, y).persistOnDevice(y);
        TaskGraph consumer = new TaskGraph("b").consumeFromDevice("a", x, y).task("y", Data::add, y, z)
                .task("x", Data::add, x, z).transferToHost(EVERY_EXECUTION, z);
        TaskGraph part = new TaskGraph("c").transferToDevice(UNDER_DEMAND, last).task("add", Data::add, last, last)
                .transferToHost(EVERY_EXECUTION, last);
        TornadoExecutionPlan plan = new TornadoExecutionPlan(producer.snapshot(), consumer.snapshot(), part.snapshot());
        plan.graph(0).execute(plan.frame);
        x.set(0, 1000);
        plan.graph(1).execute(plan.frame);
        holds(y, 10, 20);
        holds(z, 12, 24);
        plan.graph(2).mapOnDeviceMemoryRegion(last, y, 1, plan.graph(0));
        plan.graph(2).execute(plan.frame);
        holds(last, 44);
        plan.graph(0).syncRuntimeTransferToHost(y);
        holds(y, 11, 44);
    }

    static void testArraysOverOneMemoryAreCopiesOfIt() {
        MemorySegment memory = Arena.ofAuto().allocate(16 + 16, 4);
        FloatArray x = new FloatArray(memory.asSlice(0, 28)), y = new FloatArray(memory.asSlice(4, 28));
        x.set(0, 1);
        once(adding(EVERY_EXECUTION, EVERY_EXECUTION, x, y));
        holds(y, 1, 0, 0);
    }

    static void testArraysFollowTasksBetweenDevices() {
        TornadoRuntime all = Devices.getTornadoRuntime();
        FloatArray x = floats(1, 2), y = floats(0, 0);
        TornadoExecutionPlan plan = plan(adding(FIRST_EXECUTION, EVERY_EXECUTION, x, y).task("twice", Data::add, y, y));
        plan.execute();
        plan.graph(0).setDevice("g.twice", all.getBackend(0).getDevice(1));
        plan.execute();
        plan.execute();
        holds(y, 14, 28);
        fails(TornadoDeviceNotFound.class, () -> all.getBackend(0).getDevice(2), "TC-E5101");
    }

    static void testAPlanRunsAgainAfterAFailedCheck() {
        int[] indices = {1, 2};
        float[] y = new float[2];
        TornadoExecutionPlan plan = plan(new TaskGraph("g").transferToDevice(EVERY_EXECUTION, (Object) indices)
                .task("gather", Data::gather, indices, floats(5, 6), y).transferToHost(EVERY_EXECUTION, (Object) y));
        fails(TornadoRuntimeException.class, plan::execute, "TC-E5001", "index 2", "Data.java:", "hint");
        indices[1] = 0;
        plan.execute();
        equal(new float[] {6, 5}, y);
    }

    /** A driver may install signal handlers, and the JVM divides by catching a signal. */
    static void testTheJvmStillThrowsAfterALaunch() {
        once(adding(EVERY_EXECUTION, EVERY_EXECUTION, floats(1), floats(2)));
        int[] zero = new int[1];
        fails(ArithmeticException.class, () -> zero[0] = 1 / zero[0]);
    }

    static void testNothingKeepsAProgramsArraysAlive() {
        FloatArray x = floats(1);
        WeakReference<FloatArray> watched = new WeakReference<>(x);
        once(adding(FIRST_EXECUTION, EVERY_EXECUTION, x, x));
        plan(adding(FIRST_EXECUTION, EVERY_EXECUTION, x, x)).execute();
        x = null;
        System.gc();
        equal(null, watched.get());
    }

    static void testFreedMemoryIsRefused() {
        TornadoExecutionPlan plan;
        try (Arena arena = Arena.ofConfined()) {
            FloatArray x = new FloatArray(arena.allocate(32, 4));
            plan = plan(adding(EVERY_EXECUTION, EVERY_EXECUTION, x, x));
            plan.execute();
        }
        fails(TornadoRuntimeException.class, plan::execute, "closed");
    }

    static void testLimitsAndMisuse() {
        FloatArray x = new FloatArray(1000), y = new FloatArray(999);
        fails(TornadoRuntimeException.class, () -> new TaskGraph("g").transferToHost(EVERY_EXECUTION, 1), "TC-E5502");
        once(adding(EVERY_EXECUTION, EVERY_EXECUTION, x, y).transferToDevice(FIRST_EXECUTION, 1));
        TornadoExecutionPlan plan = plan(adding(EVERY_EXECUTION, EVERY_EXECUTION, x, y));
        plan.graph(0).withMemoryLimit("8KB");
        fails(TornadoMemoryException.class, plan::execute, "8028 bytes");
        plan.graph(0).withoutMemoryLimit();
        plan.execute();
        plan.graph(0).withBatch("1MB");
        fails(TornadoBailoutRuntimeException.class, plan::execute, "batch");
        fails(TornadoRuntimeException.class, () -> plan.graph(0).withBatch("lots"), "no size");
    }

    static void testPlansOnSeveralThreads() throws InterruptedException {
        FloatArray[] sums = new FloatArray[4];
        Thread[] threads = IntStream.range(0, sums.length).mapToObj(number -> Thread.ofPlatform().start(() -> {
            sums[number] = floats(0);
            try (var plan = plan(adding(EVERY_EXECUTION, EVERY_EXECUTION, floats(number), sums[number]))) {
                IntStream.range(0, 100).forEach(step -> plan.execute());
            }
        })).toArray(Thread[]::new);
        for (int number = 0; number < sums.length; number++) {
            threads[number].join();
            holds(sums[number], 100 * number);
        }
    }
}
