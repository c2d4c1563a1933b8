package java.lang.foreign;

/**
 * Stand-in, for compiling only. A class that is compiled against JDK 21's own loads on no later
 * JDK, and one compiled against JDK 22's on no earlier one. These methods are the same in all.
 */
public interface MemorySegment {
    /** Stand-in: how long the memory lasts. */
    interface Scope {
        boolean isAlive();
    }

    long address();

    long byteSize();

    boolean isNative();

    Scope scope();
}
