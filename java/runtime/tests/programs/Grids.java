package programs;

import static programs.Checks.equal;
import static programs.Checks.fails;
import static programs.Checks.once;
import static programs.Checks.plan;
import static uk.ac.manchester.tornado.api.enums.DataTransferMode.EVERY_EXECUTION;

import java.util.Arrays;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** Tasks that run once per work-item. */
final class Grids {
    private static final int WIDTH = 16;

    private Grids() {}

    private record Worker(int dimension, long[] getGlobalWork, long[] getLocalWork, long[] getGlobalOffset)
            implements WorkerGrid {}

    static GridScheduler scheduling(long[] size, long[] group, long[] offset) {
        GridScheduler scheduler = new GridScheduler();
        scheduler.addWorkerGrid("g.t", new Worker(2, size, group, offset));
        return scheduler;
    }

    private static TaskGraph changing(int[] out) {
        return new TaskGraph("g").transferToDevice(EVERY_EXECUTION, (Object) out).transferToHost(EVERY_EXECUTION, (Object) out);
    }

    /** Each item writes its group's ids, its size as the items count it, and the width of the grid. */
    static void describe(KernelContext context, int[] out) {
        int[] present = context.allocateIntLocalArray(context.localGroupSizeX * context.localGroupSizeY);
        present[context.localIdy * context.localGroupSizeX + context.localIdx] = 1;
        context.localBarrier();
        int count = 0;
        for (int one : present) {
            count += one;
        }
        out[context.globalIdy * WIDTH + context.globalIdx] +=
                ((context.groupIdx * 100 + context.groupIdy) * 100 + count) * 100 + context.globalGroupSizeX;
    }

    static void testAGridThatItsGroupDoesNotDivideRunsExactlyItsItems() {
        int[] out = new int[WIDTH * WIDTH];
        long[] size = new long[3], group = {4, 2, 1}, offset = new long[3];
        TornadoExecutionPlan plan = plan(changing(out).task("t", Grids::describe, new KernelContext(), out))
                .withGridScheduler(scheduling(size, group, offset));
        for (int[] shape : new int[][] {{8, 4, 0}, {11, 5, 0}, {3, 1, 0}, {11, 5, 3}}) {
            int width = shape[0], height = shape[1], first = shape[2];
            size[0] = width;
            size[1] = height;
            offset[0] = first;
            Arrays.fill(out, 0);
            plan.execute();
            int[] expected = new int[out.length];
            for (int item = 0; item < width * height; item++) {
                int x = item % width, y = item / width;
                int count = Math.min(4, width - x / 4 * 4) * Math.min(2, height - y / 2 * 2);
                expected[y * WIDTH + first + x] = ((x / 4 * 100 + y / 2) * 100 + count) * 100 + width;
            }
            equal(expected, out);
        }
    }

    static void count(int[] out) {
        for (@Parallel int i = 0; i < out.length; i++) {
            out[i] += i;
        }
    }

    static void countInGroups(KernelContext context, int[] out) {
        context.localBarrier();
        count(out);
    }

    static void testMarkedLoops() {
        int[] out = new int[4];
        GridScheduler scheduler = scheduling(new long[] {3, 1, 1}, new long[] {2, 1, 1}, null);
        plan(changing(out).task("t", Grids::count, out)).withGridScheduler(scheduler).execute();
        equal(new int[] {0, 1, 2, 3}, out);
        TaskGraph grouped = changing(out).task("t", Grids::countInGroups, new KernelContext(), out);
        fails(TornadoRuntimeException.class, plan(grouped).withGridScheduler(scheduler)::execute, "TC-E5204");
    }

    static void testWithoutAGridOneItemRuns() {
        int[] out = new int[2];
        once(changing(out).task("t", Grids::describe, new KernelContext(), out));
        equal(new int[] {101, 0}, out);
    }
}
