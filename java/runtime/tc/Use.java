package tc;

/** What one graph does with one array. */
final class Use {
    final Mirror mirror;
    /** That of the first task that takes it, or null if none does. */
    Device device;
    boolean isInTransfer;
    boolean isSentFirst;
    boolean isSentAlways;
    boolean isFetchedAlways;
    boolean isWritten;
    boolean isReduced;
    /** Whether kernels work on the program's own memory. */
    boolean isInPlace;
    /** Whether its copies at every execution are commands of the graph's sequence. */
    boolean isRecorded;

    Use(Mirror mirror) {
        this.mirror = mirror;
    }

    boolean hasRecordedSend() {
        return isRecorded && isSentAlways;
    }

    boolean hasRecordedFetch() {
        return isRecorded && isFetchedAlways;
    }
}
