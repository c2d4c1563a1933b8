package uk.ac.manchester.tornado.api;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/**
 * Runs a {@link KernelContext} kernel on the JVM: group after group, with a thread for each item
 * of the group. This class is tc's addition; TornadoVM has none like it.
 */
public final class Grid {
    private final int[] global;
    private final int[] local;

    /** Takes the items in the grid and in a group, each for one to three dimensions. */
    public Grid(int[] global, int[] local) {
        this.global = inThreeDimensions(global);
        this.local = inThreeDimensions(local);
        for (int axis = 0; axis < 3; axis++) {
            if (this.local[axis] < 1 || this.global[axis] % this.local[axis] != 0) {
                throw new IllegalArgumentException("the grid is not made of whole groups");
            }
        }
    }

    /** Calls {@code kernel} once for each item. If an item throws, so does this. */
    public void run(Consumer<KernelContext> kernel) {
        int[] groups = {global[0] / local[0], global[1] / local[1], global[2] / local[2]};
        ExecutorService threads = Executors.newFixedThreadPool(volume(local));
        try {
            for (int group = 0; group < volume(groups); group++) {
                runGroup(kernel, coordinates(group, groups), threads);
            }
        } finally {
            threads.shutdown();
        }
    }

    private void runGroup(Consumer<KernelContext> kernel, int[] group, ExecutorService threads) {
        CompletableFuture<?>[] items = new CompletableFuture<?>[volume(local)];
        WorkGroup shared = new WorkGroup(items.length);
        for (int item = 0; item < items.length; item++) {
            KernelContext context =
                    new KernelContext(global, local, group, coordinates(item, local), shared);
            Runnable body = () -> kernel.accept(context);
            items[item] = CompletableFuture.runAsync(() -> shared.run(body), threads);
        }
        CompletableFuture.allOf(items).join();
        shared.rethrow();
    }

    private static int[] inThreeDimensions(int[] sizes) {
        int[] padded = Arrays.copyOf(sizes, 3);
        Arrays.fill(padded, sizes.length, 3, 1);
        return padded;
    }

    private static int volume(int[] sizes) {
        return sizes[0] * sizes[1] * sizes[2];
    }

    private static int[] coordinates(int index, int[] sizes) {
        return new int[] {
            index % sizes[0], index / sizes[0] % sizes[1], index / (sizes[0] * sizes[1])
        };
    }
}
