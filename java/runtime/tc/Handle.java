package tc;

import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicLong;
import uk.ac.manchester.tornado.api.exceptions.TornadoOutOfMemoryException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** An object of the C library. It is freed by {@link #free}, or else once nothing refers to it. */
final class Handle {
    enum Kind { BUFFER, KERNEL, SEQUENCE }

    private static final Cleaner CLEANER = Cleaner.create();
    private static final long FIRST_COLLECTION_BYTES = 1L << 30;
    private static final AtomicLong BUFFER_BYTES = new AtomicLong();
    private static volatile long nextCollection = FIRST_COLLECTION_BYTES;

    final long address;
    private final Cleaner.Cleanable cleanable;

    Handle(Kind kind, long address) {
        this(kind, address, 0);
    }

    private Handle(Kind kind, long address, long bytes) {
        this.address = address;
        cleanable = CLEANER.register(this, new Release(kind, address, bytes));
    }

    /**
     * The JVM does not see this memory, so a program that never closes its plans might run out of
     * it without one collection. One is asked for whenever the buffers have doubled.
     */
    static Handle buffer(Device device, long bytes) {
        if (BUFFER_BYTES.get() > nextCollection) {
            nextCollection = 2 * BUFFER_BYTES.get();
            System.gc();
        }
        long address;
        try {
            address = Native.bufferNew(device.handle(), bytes);
        } catch (TornadoRuntimeException refused) {
            throw new TornadoOutOfMemoryException(refused.getMessage());
        }
        BUFFER_BYTES.addAndGet(bytes);
        return new Handle(Kind.BUFFER, address, bytes);
    }

    void free() {
        cleanable.clean();
    }

    private record Release(Kind kind, long address, long bytes) implements Runnable {
        @Override
        public void run() {
            if (kind == Kind.BUFFER) {
                Native.bufferFree(address);
                long left = BUFFER_BYTES.addAndGet(-bytes);
                nextCollection = Math.max(FIRST_COLLECTION_BYTES, Math.min(nextCollection, 2 * left));
            } else if (kind == Kind.KERNEL) {
                Native.kernelFree(address);
            } else {
                Native.sequenceFree(address);
            }
        }
    }
}
