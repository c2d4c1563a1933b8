package uk.ac.manchester.tornado.api.common;

/** Stand-in: the types of tasks. */
public final class TornadoFunctions {
    private TornadoFunctions() {}

    public interface Task1<A> {
        void apply(A a);
    }

    public interface Task2<A, B> {
        void apply(A a, B b);
    }

    public interface Task3<A, B, C> {
        void apply(A a, B b, C c);
    }

    public interface Task4<A, B, C, D> {
        void apply(A a, B b, C c, D d);
    }
}
