package uk.ac.manchester.tornado.api;

import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;

/** What the items of one group share: a barrier and local arrays. */
final class WorkGroup {
    private final Phaser running;
    private final Map<Integer, Object> localArrays = new ConcurrentHashMap<>();
    private Throwable failure;

    WorkGroup(int items) {
        running = new Phaser(items);
    }

    void barrier() {
        if (running.arriveAndAwaitAdvance() < 0) {
            throw new CancellationException("another item of the group failed");
        }
    }

    Object localArray(int position, Supplier<Object> create) {
        return localArrays.computeIfAbsent(position, unused -> create.get());
    }

    /** Runs one item. However it ends, no other item waits for it afterwards. */
    void run(Runnable item) {
        try {
            item.run();
            running.arriveAndDeregister();
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    private synchronized void fail(Throwable thrown) {
        if (failure == null) {
            failure = thrown;
        }
        running.forceTermination();
    }

    /** Throws what the first item to fail threw, if one did. */
    synchronized void rethrow() {
        if (failure instanceof Error) {
            throw (Error) failure;
        }
        if (failure != null) {
            throw (RuntimeException) failure;
        }
    }
}
