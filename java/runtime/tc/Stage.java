package tc;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tasks that run as one recorded sequence. Most graphs are one stage. A new one starts where the
 * device changes, and after a task that assigns a field, whose new value a later task may take.
 */
final class Stage {
    final Device device;
    final List<Step> steps = new ArrayList<>();
    private final Plan plan;
    private final List<Use[]> arguments = new ArrayList<>();
    /** Those of its arrays that are not used in place. */
    private Use[] mirrored;
    private Handle sequence;
    /** The plan's, when the sequence was recorded. */
    private int layout;

    Stage(Plan plan, Device device) {
        this.plan = plan;
        this.device = device;
    }

    /** Finds its arrays among the graph's, and drops what it has recorded. */
    void bind(Map<HostArray, Use> uses) {
        release();
        arguments.clear();
        Set<Use> all = new LinkedHashSet<>();
        for (Step step : steps) {
            Use[] own = new Use[step.arrays.length];
            for (int index = 0; index < own.length; index++) {
                own[index] = uses.get(step.arrays[index]);
                if (own[index] != null && !own[index].isInPlace) {
                    all.add(own[index]);
                }
            }
            arguments.add(own);
        }
        mirrored = all.toArray(new Use[0]);
    }

    /** Allocates and compiles all that it needs, and copies nothing from the host. */
    void prepare(boolean prints, Profile profile) {
        if (sequence != null && layout == plan.layout) {
            return;
        }
        release();
        for (Use use : mirrored) {
            use.mirror.placeOn(device);
        }
        long start = profile.now();
        sequence = new Handle(Handle.Kind.SEQUENCE, Native.sequenceNew(device.handle()));
        try {
            record(prints);
        } catch (RuntimeException | Error error) {
            release();
            throw error;
        }
        layout = plan.layout;
        profile.building += profile.now() - start;
    }

    private void record(boolean prints) {
        for (Use use : mirrored) {
            if (use.hasRecordedSend()) {
                Mirror mirror = use.mirror;
                Native.sequenceWrite(sequence.address, mirror.buffer(), mirror.offset(), mirror.host.address(),
                        mirror.host.size);
            }
        }
        for (int index = 0; index < steps.size(); index++) {
            steps.get(index).record(sequence, arguments.get(index), prints);
        }
        for (Use use : mirrored) {
            if (use.hasRecordedFetch()) {
                Mirror mirror = use.mirror;
                Native.sequenceRead(sequence.address, mirror.buffer(), mirror.offset(), mirror.host.address(),
                        mirror.host.size);
            }
        }
    }

    /** It has been prepared. */
    void run(Profile profile) {
        for (Use use : mirrored) {
            if (use.hasRecordedSend() && !use.mirror.isPart()) {
                use.mirror.noteSent();
            } else {
                use.mirror.fill(profile);
            }
            if (use.isWritten) {
                use.mirror.noteWritten();
            }
        }
        if (profile.isOn) {
            long start = profile.now();
            long[] times = Native.sequenceRunTimed(sequence.address);
            account(times, profile.now() - start, profile);
        } else {
            Native.sequenceRun(sequence.address);
        }
        for (Use use : mirrored) {
            if (use.hasRecordedFetch()) {
                use.mirror.isDirty = false;
            } else if (use.mirror.host.isField()) {
                use.mirror.fetch(profile);
            }
        }
    }

    /** {@code times} are in the order of {@link #record}. */
    private void account(long[] times, long whole, Profile profile) {
        int command = 0;
        for (Use use : mirrored) {
            if (use.hasRecordedSend()) {
                profile.sent(use.mirror.host, times[command++]);
            }
        }
        for (Step step : steps) {
            profile.ran(step, times[command++]);
        }
        for (Use use : mirrored) {
            if (use.hasRecordedFetch()) {
                profile.fetched(use.mirror.host, times[command++]);
            }
        }
        profile.launching += whole;
        for (long time : times) {
            profile.launching -= time;
        }
    }

    void release() {
        if (sequence != null) {
            sequence.free();
            sequence = null;
        }
    }
}
