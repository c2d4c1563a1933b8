package uk.ac.manchester.tornado.api.types.arrays;

import java.lang.foreign.MemorySegment;

/** Stand-in: an array outside the heap, after a header. */
public abstract class TornadoNativeArray {
    public abstract int getSize();

    public abstract int getElementSize();

    /** Without the header. */
    public abstract MemorySegment getSegment();

    public abstract long getNumBytesOfSegmentWithHeader();
}
