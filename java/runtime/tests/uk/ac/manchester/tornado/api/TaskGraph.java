package uk.ac.manchester.tornado.api;

import uk.ac.manchester.tornado.api.common.TaskPackage;
import uk.ac.manchester.tornado.api.common.TornadoFunctions;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;

/** Stand-in: it finds its implementation by a property, and passes each call on. */
public final class TaskGraph {
    private final TornadoTaskGraphInterface graph;

    public TaskGraph(String name) {
        try {
            Class<?> type = Class.forName(System.getProperty("tornado.load.api.implementation"));
            graph = (TornadoTaskGraphInterface) type.getConstructor(String.class).newInstance(name);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    public <A> TaskGraph task(String id, TornadoFunctions.Task1<A> code, A a) {
        graph.addTask(new TaskPackage(id, code, a));
        return this;
    }

    public <A, B> TaskGraph task(String id, TornadoFunctions.Task2<A, B> code, A a, B b) {
        graph.addTask(new TaskPackage(id, code, a, b));
        return this;
    }

    public <A, B, C> TaskGraph task(String id, TornadoFunctions.Task3<A, B, C> code, A a, B b, C c) {
        graph.addTask(new TaskPackage(id, code, a, b, c));
        return this;
    }

    public <A, B, C, D> TaskGraph task(String id, TornadoFunctions.Task4<A, B, C, D> code, A a, B b, C c, D d) {
        graph.addTask(new TaskPackage(id, code, a, b, c, d));
        return this;
    }

    public TaskGraph transferToDevice(int mode, Object... objects) {
        graph.transferToDevice(mode, objects);
        return this;
    }

    public TaskGraph transferToHost(int mode, Object... objects) {
        graph.transferToHost(mode, objects);
        return this;
    }

    public TaskGraph persistOnDevice(Object... objects) {
        return transferToHost(DataTransferMode.UNDER_DEMAND, objects);
    }

    public TaskGraph consumeFromDevice(String producer, Object... objects) {
        graph.consumeFromDevice(producer, objects);
        return this;
    }

    public TornadoTaskGraphInterface snapshot() {
        return graph.createImmutableTaskGraph();
    }
}
