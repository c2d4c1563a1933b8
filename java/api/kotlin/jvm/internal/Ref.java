package kotlin.jvm.internal;

/** Where Kotlin keeps a variable that a lambda assigns. */
public final class Ref {
    private Ref() {}

    /** For a variable that holds an object. */
    public static final class ObjectRef<T> {
        public T element;
    }
}
