package uk.ac.manchester.tornado.api;

/** Stand-in: the work-items of a task. */
public interface WorkerGrid {
    int dimension();

    long[] getGlobalWork();

    long[] getLocalWork();

    long[] getGlobalOffset();
}
