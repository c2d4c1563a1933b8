package uk.ac.manchester.tornado.api;

import java.util.HashMap;
import java.util.Map;

/** Stand-in: the grids of tasks, each named {@code graph.task}. */
public class GridScheduler {
    private final Map<String, WorkerGrid> grids = new HashMap<>();

    public void addWorkerGrid(String task, WorkerGrid grid) {
        grids.put(task, grid);
    }

    public WorkerGrid get(String task) {
        return grids.get(task);
    }
}
