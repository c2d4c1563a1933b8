package tc;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoFailureException;
import uk.ac.manchester.tornado.api.exceptions.TornadoMemoryException;

/**
 * One graph in one plan. An execution looks for what the program has changed. If that is nothing,
 * it runs the sequences that it has recorded; otherwise it records them again first.
 */
final class Run {
    final Plan plan;
    private final Graph graph;
    private Step[] steps;
    /** The graph's, when the steps were made. */
    private int edition;
    private List<Transfers.Transfer> transfers;
    /** False from a change until it has been dealt with, which an exception may prevent. */
    private boolean isArranged;
    private Map<HostArray, Use> uses = new LinkedHashMap<>();
    private Use[] useList = new Use[0];
    private final List<Stage> stages = new ArrayList<>();
    private boolean hasSent;
    /** What each reduction starts from, or null if another graph supplies that. */
    private final Map<HostArray, Mirror> firstValues = new HashMap<>();

    Run(Plan plan, Graph graph) {
        this.plan = plan;
        this.graph = graph;
    }

    void precompile(GridScheduler scheduler, Profile profile) {
        if (plan.hasLostADevice()) {
            plan.free();
        }
        refresh(scheduler, profile);
        plan.isPrecompiled = true;
        // The grids may be given later. Preparing a second stage would only move arrays about.
        boolean isReady = stages.size() == 1;
        for (Step step : steps) {
            isReady &= !step.lacksGrid();
        }
        if (isReady) {
            stages.get(0).prepare(graph.printsKernels(), profile);
        }
    }

    void execute(GridScheduler scheduler, Profile profile) {
        checkDevices();
        refresh(scheduler, profile);
        if (!stages.isEmpty()) {
            stages.get(0).prepare(graph.printsKernels(), profile);
        }
        long start = profile.now() - profile.sending;
        send(profile);
        profile.arranging += profile.now() - profile.sending - start;
        boolean hasAssigned = false;
        for (int index = 0; index < stages.size(); index++) {
            Stage stage = stages.get(index);
            if (hasAssigned) {
                refreshNumbers(stage, scheduler);
            }
            stage.prepare(graph.printsKernels(), profile);
            for (int each = 0; graph.printsThreads && each < stage.steps.size(); each++) {
                System.out.println(stage.steps.get(each).describe());
            }
            stage.run(profile);
            hasAssigned |= stage.steps.get(stage.steps.size() - 1).kernel.assignsFields;
        }
        for (Use use : useList) {
            if (use.isFetchedAlways && !use.isRecorded && !use.isInPlace && !use.mirror.host.isField()) {
                use.mirror.fetch(profile);
            }
        }
    }

    private void checkDevices() {
        if (plan.hasLostADevice()) {
            boolean wasPrecompiled = plan.isPrecompiled;
            plan.free();
            if (wasPrecompiled) {
                throw new TornadoFailureException(Failures.text("TC-E5502",
                        "a device was reset after the plan was precompiled", "call withPreCompilation() again"));
            }
        }
    }

    private void refresh(GridScheduler scheduler, Profile profile) {
        long start = profile.now();
        if (steps == null || edition != graph.edition) {
            plan.runs.add(this);
            edition = graph.edition;
            steps = graph.steps();
            isArranged = false;
        }
        boolean wasArranged = isArranged;
        isArranged = false;
        for (Step step : steps) {
            wasArranged &= !step.refresh(scheduler);
        }
        profile.compiling += profile.now() - start;
        List<Transfers.Transfer> present = graph.transfers.ofArrays(transfers);
        if (!wasArranged || present != transfers) {
            transfers = present;
            arrange();
        }
        isArranged = true;
        graph.applyMappings(plan);
    }

    /** A kernel assigns only numbers, so the arrays stay. A new size may change which are written. */
    private void refreshNumbers(Stage stage, GridScheduler scheduler) {
        boolean isChanged = false;
        isArranged = false;
        for (Step step : stage.steps) {
            isChanged |= step.refresh(scheduler);
        }
        if (isChanged) {
            for (Step step : stage.steps) {
                noteArguments(step);
            }
            useList = uses.values().toArray(new Use[0]);
            stage.bind(uses);
        }
        isArranged = true;
    }

    private void send(Profile profile) {
        for (Use use : useList) {
            use.mirror.host.checkAlive();
        }
        for (Use use : useList) {
            // What another graph of the plan has computed is not overwritten by a first copy.
            boolean isDue = use.isSentAlways || use.isSentFirst && !use.mirror.isDirty
                    && !(hasSent && use.mirror.isFilled());
            if (isDue && !use.isInPlace && !use.hasRecordedSend()) {
                use.mirror.placeOn(use.device != null ? use.device : graph.getDevice());
                use.mirror.send(profile);
            }
            if (use.isReduced && !use.isSentAlways && !use.mirror.isPart()) {
                restartReduction(use, profile);
            }
        }
        hasSent = true;
    }

    /**
     * Programs execute a sum again without clearing its result, and expect the same sum. So the
     * result starts each execution with the contents that it had at the first.
     */
    private void restartReduction(Use use, Profile profile) {
        Mirror mirror = use.mirror;
        Mirror first = firstValues.get(mirror.host);
        if (first != null) {
            Native.bufferCopy(mirror.buffer(), first.buffer(), mirror.host.size);
        } else if (!firstValues.containsKey(mirror.host)) {
            if (!mirror.isDirty) {
                mirror.placeOn(use.device);
                mirror.fill(profile);
                first = new Mirror(plan, mirror.host);
                first.placeOn(use.device);
                Native.bufferCopy(first.buffer(), mirror.buffer(), mirror.host.size);
            }
            firstValues.put(mirror.host, first);
        }
    }

    /** Works out the stages, and what happens to each array. */
    private void arrange() {
        Use[] before = useList;
        releaseStages();
        uses = new LinkedHashMap<>();
        for (Transfers.Transfer transfer : transfers) {
            Use use = useOf(new HostArray(transfer.object(), null));
            use.isInTransfer = true;
            use.isSentFirst |= transfer.kind() == Transfers.Kind.SEND_FIRST;
            use.isSentAlways |= transfer.kind() == Transfers.Kind.SEND_ALWAYS;
            use.isFetchedAlways |= transfer.kind() == Transfers.Kind.FETCH_ALWAYS;
        }
        Stage stage = null;
        for (Step step : steps) {
            if (stage == null || stage.device != step.device) {
                stage = new Stage(plan, step.device);
                stages.add(stage);
                plan.noteUseOf(step.device);
            }
            stage.steps.add(step);
            noteArguments(step);
            stage = step.kernel.assignsFields ? null : stage;
        }
        useList = uses.values().toArray(new Use[0]);
        for (Use use : before) {
            if (!uses(use.mirror)) {
                plan.forget(use.mirror);
            }
        }
        checkLimits();
        for (Use use : useList) {
            boolean isDirect = stages.size() == 1 && use.device != null && use.mirror.host.isNative();
            use.isInPlace = isDirect && cannotTellFromACopy(use);
            use.isRecorded = isDirect && !use.isInPlace;
            if (use.isInPlace) {
                use.mirror.free();
            }
        }
        for (Stage each : stages) {
            each.bind(uses);
        }
    }

    private void noteArguments(Step step) {
        for (int index = 0; index < step.arrays.length; index++) {
            if (step.arrays[index] != null) {
                Kernel.Param param = step.kernel.params[index];
                Use use = useOf(step.arrays[index]);
                use.device = use.device != null ? use.device : step.device;
                use.isWritten |= param.isWritten();
                use.isReduced |= param.isReduced();
                // Without a transfer to say otherwise, these are as current as they would be on the JVM.
                if (!use.isInTransfer && (param.path().isStatic() || use.mirror.host.isSingle())) {
                    use.isSentAlways = true;
                    use.isFetchedAlways |= param.isWritten();
                }
            }
        }
    }

    private Use useOf(HostArray array) {
        Use use = uses.get(array);
        if (use == null) {
            use = new Use(plan.mirrorOf(array));
            uses.put(array, use);
        }
        return use;
    }

    /**
     * An array can stand in for its copy if the two are equal whenever the program runs: it is sent
     * before each execution, and fetched after each that writes it. Another graph of the plan could
     * still see the old contents, and another array over the same memory the new ones.
     */
    private boolean cannotTellFromACopy(Use use) {
        if (!use.device.sharesMemory() || graph.isAmongOthers || !use.isSentAlways
                || use.isWritten && !use.isFetchedAlways) {
            return false;
        }
        for (Use other : useList) {
            if (other != use && (use.isWritten || other.isWritten) && use.mirror.host.overlaps(other.mirror.host)) {
                return false;
            }
        }
        return true;
    }

    private void checkLimits() {
        if (bytes() > graph.memoryLimit) {
            throw new TornadoMemoryException(Failures.text("TC-E5103", graph.getTaskGraphName() + " needs " + bytes()
                    + " bytes, and its limit is " + graph.memoryLimit, "raise the limit, or use smaller arrays"));
        }
        for (int index = 1; graph.isBatched && index < useList.length; index++) {
            HostArray first = useList[0].mirror.host;
            HostArray other = useList[index].mirror.host;
            if (first.size != other.size || first.elementSize != other.elementSize) {
                throw new TornadoBailoutRuntimeException(Failures.text("TC-E5502",
                        "the arrays of a batch differ in their lengths or in the sizes of their elements",
                        "drop withBatch, or use arrays that are alike"));
            }
        }
    }

    boolean uses(Mirror mirror) {
        return uses.containsKey(mirror.host);
    }

    long bytes() {
        long bytes = 0;
        for (Use use : useList) {
            bytes += use.mirror.host.sizeWithHeader();
        }
        return bytes;
    }

    private void releaseStages() {
        for (Stage stage : stages) {
            stage.release();
        }
        stages.clear();
    }

    void reset() {
        releaseStages();
        uses = new LinkedHashMap<>();
        useList = new Use[0];
        steps = null;
        transfers = null;
        hasSent = false;
        for (Mirror first : firstValues.values()) {
            if (first != null) {
                first.free();
            }
        }
        firstValues.clear();
    }
}
