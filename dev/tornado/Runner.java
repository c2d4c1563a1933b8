import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.junit.Test;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;

/**
 * Runs the JUnit tests of one class, but for those named after it. For run.py, it prints a line as
 * each test starts and another with its outcome.
 */
public final class Runner {
    private static final String MARK = "\n@@\t";
    /** A test skips itself on some back ends, so each of these is claimed until one lets it run. */
    private static final List<String> BACK_ENDS = List.of("OPENCL", "CUDA", "PTX", "METAL", "SPIRV");

    private Runner() {}

    public static void main(String[] args) throws ClassNotFoundException {
        Class<?> type = Class.forName(args[0], false, Runner.class.getClassLoader());
        TreeSet<String> tests = new TreeSet<>();
        for (Method method : type.getMethods()) {
            if (method.isAnnotationPresent(Test.class) && !Modifier.isAbstract(type.getModifiers())) {
                tests.add(method.getName());
            }
        }
        tests.removeAll(Arrays.asList(args).subList(1, args.length));
        for (String test : tests) {
            System.out.println(MARK + test + "\tstarted\t");
            String outcome = "";
            for (String backEnd : BACK_ENDS) {
                System.setProperty("tc.backend", backEnd);
                outcome = outcome(new JUnitCore().run(Request.method(type, test)));
                if (!outcome.startsWith("skipped")) {
                    break;
                }
            }
            System.out.println(MARK + test + "\t" + outcome.replace('\n', ' '));
        }
        System.exit(0);
    }

    private static String outcome(Result result) {
        if (result.getIgnoreCount() > 0) {
            return "ignored\t";
        } else if (result.getAssumptionFailureCount() > 0) {
            return "skipped\t";
        } else if (result.wasSuccessful()) {
            return "passed\t";
        }
        Throwable error = result.getFailures().get(0).getException();
        boolean isSkip = error.getClass().getName().matches(".*\\.unittests\\..*NotSupported");
        return (isSkip ? "skipped\t" : "failed\t") + error;
    }
}
