package uk.ac.manchester.tornado.api.runtime;

import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;

/** Stand-in: what a plan tells each of its graphs. */
public class ExecutorFrame {
    public GridScheduler scheduler;
    public ProfilerMode mode;

    public GridScheduler getGridScheduler() {
        return scheduler;
    }

    public ProfilerMode getProfilerMode() {
        return mode;
    }
}
