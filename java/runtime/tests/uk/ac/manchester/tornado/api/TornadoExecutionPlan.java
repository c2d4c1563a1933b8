package uk.ac.manchester.tornado.api;

import java.util.List;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;

/** Stand-in: it runs its graphs with one frame. Tests set the other options on a graph itself. */
public final class TornadoExecutionPlan implements AutoCloseable {
    public final ExecutorFrame frame = new ExecutorFrame();
    private final List<TornadoTaskGraphInterface> graphs;

    public TornadoExecutionPlan(TornadoTaskGraphInterface... graphs) {
        this.graphs = List.of(graphs);
        if (graphs.length > 1) {
            this.graphs.forEach(TornadoTaskGraphInterface::updateObjectAccess);
        }
    }

    public TornadoTaskGraphInterface graph(int index) {
        return graphs.get(index);
    }

    public TornadoExecutionPlan withGridScheduler(GridScheduler scheduler) {
        frame.scheduler = scheduler;
        return this;
    }

    public void execute() {
        graphs.forEach(graph -> graph.execute(frame).waitOn());
    }

    @Override
    public void close() {
        graphs.forEach(TornadoTaskGraphInterface::freeDeviceMemory);
    }
}
