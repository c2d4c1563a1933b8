package kotlin.jvm.functions;

/** The type of a Kotlin lambda with two parameters. */
public interface Function2<A, B, R> {
    R invoke(A a, B b);
}
