package tc;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.TornadoTaskGraphInterface;
import uk.ac.manchester.tornado.api.common.LibraryTaskDescriptor;
import uk.ac.manchester.tornado.api.common.TaskPackage;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;

/**
 * A task graph: its tasks, its transfers and the options that plans have set on it. What it has on
 * devices belongs to each plan, in a {@link Run}. The API makes this; programs do not.
 */
public final class Graph extends Profiled implements TornadoTaskGraphInterface {
    private record Mapping(HostArray part, HostArray whole, long firstElement) {}

    final Transfers transfers;
    /** Changes with each option that a run has to act on. */
    volatile int edition;
    /** Whether it is in a plan with other graphs. */
    volatile boolean isAmongOthers;
    volatile boolean isBatched;
    volatile long memoryLimit = Long.MAX_VALUE;
    volatile boolean printsThreads = Boolean.getBoolean("tornado.threadInfo");
    private volatile boolean printsKernels = Boolean.getBoolean("tornado.printKernel");
    private volatile ProfilerMode profilerMode = Boolean.getBoolean("tornado.profiler") ? ProfilerMode.CONSOLE : null;
    private volatile GridScheduler scheduler;
    private final List<Step.Task> tasks;
    private Device device;
    private final Map<String, Device> taskDevices = new HashMap<>();
    private final List<Mapping> mappings = new ArrayList<>();
    private final Map<ExecutorFrame, Run> runs = new WeakHashMap<>();
    /**
     * The API does not say which plan frees a graph's memory or asks for its results. That is taken
     * to be the one that the calling thread last ran it in, or else the last of all.
     */
    private final Map<Thread, WeakReference<Run>> latestOfThread = new WeakHashMap<>();
    private Run latest;

    public Graph(String name) {
        this(name, new ArrayList<>(), new Transfers());
    }

    private Graph(String name, List<Step.Task> tasks, Transfers transfers) {
        super(name);
        this.tasks = tasks;
        this.transfers = transfers;
    }

    // Building.

    @Override
    public void addTask(TaskPackage task) {
        if (task.isPrebuiltTask()) {
            addPrebuiltTask(task);
            return;
        }
        Object[] given = task.getTaskParameters();
        Code code = Code.of(given[0]);
        tasks.add(new Step.Task(name + "." + task.getId(), code, code.argumentsFor(given)));
    }

    @Override
    public void addPrebuiltTask(TaskPackage task) {
        throw Failures.unsupported(task.getId() + " is a prebuilt task, which tc does not run",
                "write the kernel in Java, or launch the file through tc's C library");
    }

    @Override
    public void addLibraryTask(String id, LibraryTaskDescriptor descriptor) {
        throw Failures.unsupported(id + " calls a vendor's library, which tc does not do", "write the kernel in Java");
    }

    @Override
    public void transferToDevice(int mode, Object... objects) {
        transfers.add(mode, true, objects);
    }

    @Override
    public void transferToHost(int mode, Object... objects) {
        transfers.add(mode, false, objects);
    }

    @Override
    public void consumeFromDevice(String producer, Object... objects) {
        consumeFromDevice(objects);
    }

    /** The graphs of a plan share their mirrors, so there is nothing to move. */
    @Override
    public void consumeFromDevice(Object... objects) {
        transfers.add(DataTransferMode.UNDER_DEMAND, true, objects);
    }

    @Override
    public TornadoTaskGraphInterface createImmutableTaskGraph() {
        return new Graph(name, List.copyOf(tasks), transfers.copy());
    }

    @Override
    public String getTaskGraphName() {
        return name;
    }

    @Override
    public Set<Object> getArgumentsLookup() {
        Set<Object> arguments = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Step.Task task : tasks) {
            Collections.addAll(arguments, task.arguments());
        }
        return arguments;
    }

    @Override
    public Collection<?> getOutputs() {
        return transfers.outputs();
    }

    // Running.

    @Override
    public TornadoTaskGraphInterface execute(ExecutorFrame frame) {
        ProfilerMode mode = frame.getProfilerMode() != null ? frame.getProfilerMode() : profilerMode;
        Profile figures = mode == null ? Profile.OFF : new Profile(true);
        long start = figures.now();
        Run run = runIn(frame);
        synchronized (run.plan) {
            run.execute(frame.getGridScheduler(), figures);
            if (figures.isOn) {
                figures.bytesOnDevice = run.bytes();
                figures.total = figures.now() - start;
            }
        }
        profile = figures;
        if (mode == ProfilerMode.CONSOLE) {
            dumpProfiles();
        }
        return this;
    }

    @Override
    public void withPreCompilation(ExecutorFrame frame) {
        Run run = runIn(frame);
        synchronized (run.plan) {
            run.precompile(frame.getGridScheduler(), Profile.OFF);
        }
    }

    /** A plan's lock is taken before a graph's, so none is taken in here. */
    private synchronized Run runIn(ExecutorFrame frame) {
        Run run = runs.get(frame);
        if (run == null) {
            run = new Run(Plan.of(frame), this);
            runs.put(frame, run);
        }
        if (latestRun() != run || latest != run || !latestOfThread.containsKey(Thread.currentThread())) {
            latestOfThread.put(Thread.currentThread(), new WeakReference<>(run));
            latest = run;
        }
        return run;
    }

    private synchronized Run latestRun() {
        WeakReference<Run> known = latestOfThread.get(Thread.currentThread());
        Run run = known == null ? null : known.get();
        return run != null ? run : latest;
    }

    /** An execution has ended when it returns. */
    @Override
    public void waitOn() {}

    @Override
    public boolean isFinished() {
        return true;
    }

    @Override
    public void syncRuntimeTransferToHost(Object... objects) {
        Run run = latestRun();
        for (int index = 0; run != null && index < objects.length; index++) {
            synchronized (run.plan) {
                for (Object array : Transfers.arraysIn(objects[index])) {
                    Mirror mirror = run.plan.find(new HostArray(array, null));
                    if (mirror != null) {
                        mirror.fetch(profile);
                    }
                }
            }
        }
    }

    /** {@code offset} counts the array's header. */
    @Override
    public void syncRuntimeTransferToHost(Object object, long offset, long bytes) {
        Run run = latestRun();
        if (run != null) {
            HostArray array = new HostArray(object, null);
            synchronized (run.plan) {
                Mirror mirror = run.plan.find(array);
                if (mirror != null) {
                    mirror.fetchPart(offset - (array.sizeWithHeader() - array.size), bytes);
                }
            }
        }
    }

    @Override
    public synchronized void mapOnDeviceMemoryRegion(Object part, Object whole, long firstElement,
            TornadoTaskGraphInterface source) {
        List<Object> parts = Transfers.arraysIn(part);
        List<Object> wholes = Transfers.arraysIn(whole);
        if (parts.size() != 1 || wholes.size() != 1) {
            throw Failures.unsupported("only an array can be mapped onto another", "give two arrays");
        }
        mappings.add(new Mapping(new HostArray(parts.get(0), null), new HostArray(wholes.get(0), null), firstElement));
    }

    /** The call above does not say which plan it is for, so it takes effect in the next one to run. */
    synchronized void applyMappings(Plan plan) {
        while (!mappings.isEmpty()) {
            Mapping mapping = mappings.remove(0);
            long start = Math.min(mapping.firstElement, Integer.MAX_VALUE) * mapping.whole.elementSize;
            plan.mirrorOf(mapping.part).mapOnto(plan.mirrorOf(mapping.whole), mapping.firstElement < 0 ? -1 : start);
        }
    }

    @Override
    public void freeDeviceMemory() {
        Run run = latestRun();
        if (run != null) {
            synchronized (run.plan) {
                run.plan.free();
            }
        }
    }

    @Override
    public long getCurrentDeviceMemoryUsage() {
        Run run = latestRun();
        if (run == null) {
            return 0;
        }
        synchronized (run.plan) {
            return run.bytes();
        }
    }

    // Devices and grids.

    synchronized Step[] steps() {
        Step[] steps = new Step[tasks.size()];
        for (int index = 0; index < steps.length; index++) {
            Step.Task task = tasks.get(index);
            Device own = taskDevices.get(task.name());
            own = own != null || device != null ? own : Devices.getTornadoRuntime().namedBy(task.name() + ".device");
            steps[index] = new Step(task, own != null ? own : getDevice());
        }
        return steps;
    }

    @Override
    public synchronized Device getDevice() {
        Devices all = Devices.getTornadoRuntime();
        Device chosen = device != null ? device : all.namedBy(name + ".device");
        return chosen != null ? chosen : Device.of(all.getDefaultDevice());
    }

    @Override
    public synchronized void setDevice(TornadoDevice chosen) {
        if (device != Device.of(chosen) || !taskDevices.isEmpty()) {
            device = Device.of(chosen);
            taskDevices.clear();
            edition++;
        }
    }

    @Override
    public synchronized void setDevice(String task, TornadoDevice chosen) {
        if (taskDevices.put(task, Device.of(chosen)) != chosen) {
            edition++;
        }
    }

    /** An execution takes its grids from its own plan. This one only serves the question below. */
    @Override
    public void withGridScheduler(GridScheduler given) {
        scheduler = given;
    }

    @Override
    public boolean isGridRegistered() {
        GridScheduler given = scheduler;
        for (int index = 0; given != null && index < tasks.size(); index++) {
            if (given.get(tasks.get(index).name()) != null) {
                return true;
            }
        }
        return false;
    }

    // Options.

    /** The API calls this on each graph of a plan that has several. */
    @Override
    public synchronized void updateObjectAccess() {
        edition += isAmongOthers ? 0 : 1;
        isAmongOthers = true;
    }

    /** The arrays are not cut into pieces, so they must fit the device whole. */
    @Override
    public synchronized void withBatch(String size) {
        Settings.bytes(size);
        edition += isBatched ? 0 : 1;
        isBatched = true;
    }

    @Override
    public void withMemoryLimit(String size) {
        limitMemory(Settings.bytes(size));
    }

    @Override
    public void withoutMemoryLimit() {
        limitMemory(Long.MAX_VALUE);
    }

    private synchronized void limitMemory(long bytes) {
        edition += memoryLimit == bytes ? 0 : 1;
        memoryLimit = bytes;
    }

    boolean printsKernels() {
        return printsKernels;
    }

    @Override
    public synchronized void withPrintKernel() {
        edition += printsKernels ? 0 : 1;
        printsKernels = true;
    }

    @Override
    public void withoutPrintKernel() {
        printsKernels = false;
    }

    @Override
    public void withThreadInfo() {
        printsThreads = true;
    }

    @Override
    public void withoutThreadInfo() {
        printsThreads = false;
    }

    @Override
    public void enableProfiler(ProfilerMode mode) {
        profilerMode = mode;
    }

    @Override
    public void dumpProfiles() {
        System.out.print(getProfileLog());
    }

    @Override
    public void clearProfiles() {
        profile = Profile.OFF;
    }

    // These tune TornadoVM's own compiler and queues, and change no result.

    @Override
    public void setLastExecutedTaskGraph(TornadoTaskGraphInterface last) {}

    @Override
    public void useDefaultThreadScheduler(boolean use) {}

    @Override
    public void withCompilerFlags(TornadoVMBackendType backend, String flags) {}

    @Override
    public void withCUDAGraph() {}

    @Override
    public void withConcurrentDevices() {}

    @Override
    public void withoutConcurrentDevices() {}

    @Override
    public void withIntraPlanConcurrency() {}

    @Override
    public void withoutIntraPlanConcurrency() {}

    @Override
    public void withStagedTransfers() {}

    @Override
    public void withoutStagedTransfers() {}
}
