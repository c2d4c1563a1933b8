package kotlin.jvm.functions;

/** The type of a Kotlin lambda with one parameter. */
public interface Function1<A, R> {
    R invoke(A a);
}
