package kernels;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.DoubleArray;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.LongArray;

/** Atomics, warps and local arrays that the launch sizes. No result depends on an order. */
public final class Cooperation {
    private Cooperation() {}

    public static void counters(int[] a, AtomicInteger total, AtomicLong wide, AtomicInteger most) {
        for (@Parallel int i = 0; i < a.length; i++) {
            total.addAndGet(a[i]);
            total.getAndDecrement();
            wide.getAndAdd((long) a[i] << 8);
            int seen = most.get();
            while (seen < a[i] && !most.compareAndSet(seen, a[i])) {
                seen = most.get();
            }
        }
    }

    public static void counterOfItsOwn(int[] a, int[] b) {
        for (@Parallel int i = 0; i < a.length; i++) {
            AtomicInteger own = new AtomicInteger(a[i]);
            int mixed = own.incrementAndGet() ^ own.getAndIncrement() << 1;
            mixed += own.compareAndSet(b[i] | 1, 9) ? own.decrementAndGet() : own.getAndSet(i);
            a[i] = mixed - own.intValue();
        }
    }

    public static void addToEachType_32(KernelContext context, int[] small, IntArray a,
            LongArray b, FloatArray smallC, DoubleArray smallD) {
        int value = small[context.globalIdx];
        context.atomicAdd(a, value, context.globalIdx);
        context.atomicAdd(b, value, -1L << 31);
        // Each adds the same, so the rounding is the same in any order.
        context.atomicAdd(smallC, value, 0.3f);
        context.atomicAdd(smallD, value, 0.3);
    }

    public static void localHistogram_64(KernelContext context, int[] small, int[] a) {
        int[] counts = context.allocateIntLocalArray(12);
        if (context.localIdx < 12) {
            counts[context.localIdx] = 0;
        }
        context.localBarrier();
        context.atomicAdd(counts, small[context.globalIdx], 1);
        context.localBarrier();
        if (context.localIdx < 12) {
            context.atomicAdd(a, context.localIdx, counts[context.localIdx]);
        }
    }

    public static void warps_32x2(KernelContext context, int[] small, float[] out3, int n) {
        int i = context.globalIdy * context.globalGroupSizeX + context.globalIdx;
        out3[i] = context.simdSum(small[i]);
        out3[n + i] = context.simdShuffleDown(i, context.groupIdx + 3);
        out3[2 * n + i] = context.simdBroadcastFirst(i);
    }

    public static void sizedAtLaunch_8(KernelContext context, long[] a, int small, int[] table) {
        long[] wide = context.allocateLongLocalArray(context.localGroupSizeX + small);
        int[] narrow = context.allocateIntLocalArray(table.length / 4);
        int own = context.localIdx;
        wide[own + small] = a[context.globalIdx];
        narrow[own + 8] = table[own];
        context.localBarrier();
        a[context.globalIdx] = wide[wide.length - 1 - own] + narrow[narrow.length - 1 - own];
    }
}
