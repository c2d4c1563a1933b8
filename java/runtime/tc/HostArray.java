package tc;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/**
 * Something of the program's that a kernel sees as an array: a native array, a Java array, an
 * atomic, or a field that the kernel assigns. Two are equal if they are the same place.
 */
final class HostArray {
    /** In bytes, without a header. */
    final long size;
    final int elementSize;
    /** The array or atomic; or the field's object, which is null for a static field. */
    private final Object holder;
    private final Field field;
    /** Null for all but a native array. */
    private final MemorySegment segment;

    /** {@code field} is null unless it is the array. */
    HostArray(Object holder, Field field) {
        this.holder = holder;
        this.field = field;
        if (field == null && holder instanceof TornadoNativeArray array) {
            segment = array.getSegment();
            elementSize = array.getElementSize();
            size = segment.byteSize();
            if (!segment.isNative()) {
                throw Failures.unsupported("a native array lies over a segment on the heap",
                        "make it with fromSegment, which copies, or pass the Java array itself");
            }
        } else {
            segment = null;
            Class<?> type = field != null ? field.getType() : holder instanceof AtomicInteger ? int.class
                    : holder instanceof AtomicLong ? long.class : holder.getClass().getComponentType();
            elementSize = type == long.class || type == double.class ? 8 : type == int.class || type == float.class ? 4
                    : type == short.class || type == char.class ? 2 : 1;
            size = (long) elementSize * (isSingle() ? 1 : Array.getLength(holder));
        }
    }

    static boolean isOne(Object object) {
        return object instanceof TornadoNativeArray || object instanceof AtomicInteger || object instanceof AtomicLong
                || object.getClass().isArray() && !(object instanceof Object[]);
    }

    /** Whether it has an address that does not change. */
    boolean isNative() {
        return segment != null;
    }

    boolean isField() {
        return field != null;
    }

    /** Whether it is one number. */
    boolean isSingle() {
        return isField() || holder instanceof Number;
    }

    /** As TornadoVM counts it. */
    long sizeWithHeader() {
        return isNative() ? ((TornadoNativeArray) holder).getNumBytesOfSegmentWithHeader() : size;
    }

    long address() {
        return segment.address();
    }

    boolean overlaps(HostArray other) {
        return isNative() && other.isNative()
                && address() < other.address() + other.size && other.address() < address() + size;
    }

    /** A native array may lie over memory that the program has freed. */
    void checkAlive() {
        if (isNative() && !segment.scope().isAlive()) {
            throw Failures.unsupported("the arena of a task's array is closed", "keep it open while the plan is used");
        }
    }

    void copyTo(long buffer, long offset) {
        checkAlive();
        if (isNative()) {
            Native.bufferWrite(buffer, offset, address(), size);
        } else {
            Native.bufferWriteArray(buffer, offset, elements(), size);
        }
    }

    void copyFrom(long buffer, long offset) {
        if (isNative()) {
            copyPartFrom(buffer, offset, 0, size);
            return;
        }
        Object elements = elements();
        Native.bufferReadArray(buffer, offset, elements, size);
        if (isField()) {
            try {
                field.set(holder, Array.get(elements, 0));
            } catch (IllegalAccessException error) {
                throw new AssertionError("bytecode cannot assign a final field here", error);
            }
        } else if (holder instanceof AtomicInteger atomic) {
            atomic.set(Array.getInt(elements, 0));
        } else if (holder instanceof AtomicLong atomic) {
            atomic.set(Array.getLong(elements, 0));
        }
    }

    /** Copies {@code bytes} from {@code start} on, for a native array that lies at {@code offset}. */
    void copyPartFrom(long buffer, long offset, long start, long bytes) {
        checkAlive();
        if (start < 0 || bytes < 0 || bytes > size - start) {
            throw Failures.unsupported(bytes + " bytes at " + start + " are not within an array of " + size,
                    "give a range within the array");
        }
        Native.bufferRead(buffer, offset + start, address() + start, bytes);
    }

    /** The Java array itself, or a new one with the present number. */
    private Object elements() {
        if (isField()) {
            Object elements = Array.newInstance(field.getType(), 1);
            Array.set(elements, 0, Path.read(field, holder));
            return elements;
        }
        return holder instanceof AtomicInteger atomic ? new int[] {atomic.get()}
                : holder instanceof AtomicLong atomic ? new long[] {atomic.get()} : holder;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof HostArray array && holder == array.holder
                && (field == null ? array.field == null : field.equals(array.field));
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(holder) + (field == null ? 0 : field.hashCode());
    }
}
