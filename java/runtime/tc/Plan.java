package tc;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;

/**
 * What the graphs of one execution plan share: a mirror of each array. That is how one graph finds
 * what another has left on a device. Whoever uses a plan, or any of its parts, holds its lock.
 */
final class Plan {
    /** A plan's graphs keep it alive. Its arrays may lead back to its frame, so this must not. */
    private static final Map<ExecutorFrame, WeakReference<Plan>> OF_FRAME = new WeakHashMap<>();

    /** Changes whenever a buffer is dropped or mapped, which outdates the sequences that name it. */
    int layout;
    boolean isPrecompiled;
    final Set<Run> runs = new HashSet<>();
    private final Map<HostArray, Mirror> mirrors = new HashMap<>();
    /** The devices that it has used, and how often each had been reset by then. */
    private final List<Device> devices = new ArrayList<>();
    private final List<Integer> resets = new ArrayList<>();

    static Plan of(ExecutorFrame frame) {
        synchronized (OF_FRAME) {
            WeakReference<Plan> known = OF_FRAME.get(frame);
            Plan plan = known == null ? null : known.get();
            if (plan == null) {
                plan = new Plan();
                OF_FRAME.put(frame, new WeakReference<>(plan));
            }
            return plan;
        }
    }

    Mirror mirrorOf(HostArray array) {
        Mirror mirror = mirrors.get(array);
        if (mirror == null) {
            mirror = new Mirror(this, array);
            mirrors.put(array, mirror);
        }
        return mirror;
    }

    /** Null if the plan does not know the array. */
    Mirror find(HostArray array) {
        return mirrors.get(array);
    }

    Collection<Mirror> mirrors() {
        return mirrors.values();
    }

    /** Drops the mirror of an array that a field no longer leads to, unless another graph uses it. */
    void forget(Mirror mirror) {
        for (Run run : runs) {
            if (run.uses(mirror)) {
                return;
            }
        }
        // A program that swaps two arrays comes back to it, and expects what a kernel has written.
        if (!mirror.isDirty && !mirror.isPart() && !hasParts()) {
            mirrors.remove(mirror.host);
            mirror.free();
        }
    }

    private boolean hasParts() {
        for (Mirror mirror : mirrors.values()) {
            if (mirror.isPart()) {
                return true;
            }
        }
        return false;
    }

    void noteUseOf(Device device) {
        if (!devices.contains(device)) {
            devices.add(device);
            resets.add(device.resets.get());
        }
    }

    boolean hasLostADevice() {
        for (int index = 0; index < devices.size(); index++) {
            if (devices.get(index).resets.get() != resets.get(index)) {
                return true;
            }
        }
        return false;
    }

    /** Afterwards it is as if it had never been executed. */
    void free() {
        for (Run run : runs) {
            run.reset();
        }
        for (Mirror mirror : mirrors.values()) {
            mirror.free();
        }
        mirrors.clear();
        devices.clear();
        resets.clear();
        isPrecompiled = false;
    }
}
