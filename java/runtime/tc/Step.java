package tc;

import java.util.Arrays;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.WorkerGrid;

/** A task in one plan: its kernel, and the arguments and grid that it was last seen to have. */
final class Step {
    /** {@code name} is {@code graph.task}. */
    record Task(String name, Code code, Object[] arguments) {}

    private static final long[] ONE_ITEM = {1, 1, 1, 1, 0, 0, 0, 0, 0, 0};

    final Task task;
    final Device device;
    Kernel kernel;
    /** For each parameter that is an array. */
    HostArray[] arrays;
    /** What each of those was made from. */
    private Object[] holders;
    /** For each scalar. */
    private long[] numbers;
    /** A {@code tc_grid}, or null. */
    private long[] grid;
    private boolean hasArguments;
    private boolean isPrinted;

    Step(Task task, Device device) {
        this.task = task;
        this.device = device;
    }

    /** Looks at all that the program may have changed, and says whether any of it has. */
    boolean refresh(GridScheduler scheduler) {
        boolean isChanged = false;
        if (kernel == null || kernel.readsFields && !kernel.suits(task.arguments)) {
            kernel = task.code.kernelFor(device, task.arguments);
            int count = kernel.params.length;
            arrays = new HostArray[count];
            holders = new Object[count];
            numbers = new long[count];
            isPrinted = false;
            isChanged = true;
        }
        if (isChanged || kernel.readsFields || !hasArguments) {
            // After an exception, they must be read again.
            hasArguments = false;
            isChanged |= readArguments();
            hasArguments = true;
        }
        return kernel.takesGrid && readGrid(scheduler == null ? null : scheduler.get(task.name)) || isChanged;
    }

    private boolean readArguments() {
        boolean isChanged = false;
        for (int index = 0; index < numbers.length; index++) {
            Kernel.Param param = kernel.params[index];
            boolean isField = param.isAssignedField();
            Object value = isField ? param.path().ownerIn(task.arguments) : param.path().valueIn(task.arguments);
            if (param.isScalar()) {
                long bits = param.isFloat() ? Path.floatBitsOf(value) : Path.bitsOf(value);
                isChanged |= bits != numbers[index];
                numbers[index] = bits;
            } else if (arrays[index] == null || holders[index] != value) {
                arrays[index] = new HostArray(value, isField ? param.path().field() : null);
                holders[index] = value;
                isChanged = true;
            }
        }
        return isChanged;
    }

    private boolean readGrid(WorkerGrid worker) {
        if (worker == null) {
            boolean hadOne = grid != null;
            grid = null;
            return hadOne;
        }
        grid = grid != null ? grid : new long[Native.GRID_LONGS];
        int dimensions = worker.dimension();
        boolean isChanged = grid[0] != dimensions;
        grid[0] = dimensions;
        return readAxes(worker.getGlobalWork(), 1) | readAxes(worker.getLocalWork(), 4)
                | readAxes(worker.getGlobalOffset(), 7) | isChanged;
    }

    private boolean readAxes(long[] given, int start) {
        boolean isChanged = false;
        for (int axis = 0; axis < 3; axis++) {
            long number = given != null && axis < given.length ? given[axis] : 0;
            isChanged |= grid[start + axis] != number;
            grid[start + axis] = number;
        }
        return isChanged;
    }

    boolean lacksGrid() {
        return kernel.takesGrid && grid == null;
    }

    /** Programs rely on a task without a grid running as one work-item. */
    private long[] launchGrid() {
        return !kernel.takesGrid ? null : grid != null ? grid : ONE_ITEM;
    }

    /** Adds its launch to a sequence. {@code uses} has an entry for each array. */
    void record(Handle sequence, Use[] uses, boolean prints) {
        long[] args = new long[Native.ARG_LONGS * numbers.length];
        for (int index = 0; index < numbers.length; index++) {
            int at = Native.ARG_LONGS * index;
            if (kernel.params[index].isScalar()) {
                args[at] = kernel.params[index].isFloat() ? Native.ARG_FLOAT : Native.ARG_INT;
                args[at + 1] = numbers[index];
            } else {
                Use use = uses[index];
                args[at] = use.isInPlace ? Native.ARG_OUTPUT : Native.ARG_BUFFER;
                args[at + 1] = use.isInPlace ? arrays[index].address() : use.mirror.buffer();
                args[at + 2] = use.isInPlace ? 0 : use.mirror.offset();
                args[at + 3] = arrays[index].size;
            }
        }
        Native.sequenceLaunch(sequence.address, kernel.handle.address, launchGrid(), args);
        kernel.report(prints && !isPrinted ? task.name + ": " + task.code : null);
        isPrinted |= prints;
    }

    /** For {@code withThreadInfo}. */
    String describe() {
        String shape = "the range of its own loops";
        if (kernel.takesGrid) {
            long[] grid = launchGrid();
            int dimensions = (int) grid[0];
            shape = "global " + Arrays.toString(Arrays.copyOfRange(grid, 1, 1 + dimensions)) + ", local "
                    + (grid[4] == 0 ? "chosen by tc" : Arrays.toString(Arrays.copyOfRange(grid, 4, 4 + dimensions)))
                    + ", offset " + Arrays.toString(Arrays.copyOfRange(grid, 7, 7 + dimensions));
        }
        return "Task " + task.name + " on " + device + ": " + shape;
    }
}
