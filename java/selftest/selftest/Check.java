package selftest;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** How the self-test runs a kernel, where it differs from a plain parallel loop. */
@Retention(RetentionPolicy.RUNTIME)
@interface Check {
    /** The grid and the group of a kernel that takes a context. */
    int[] global() default {1, 1, 1};

    int[] local() default {1, 1, 1};

    /** Whether it is compiled for the JVM's exact floats. */
    boolean strict() default false;

    /** The error allowed in a float: relative, or absolute for one that is smaller than 1. */
    double tolerance() default 0;
}
