package tc;

/** Makes tc the runtime behind TornadoVM's API, in a program that {@code tc java} has not started. */
public final class Tc {
    private Tc() {}

    /** Call this before the first use of a task graph, a plan or a device. */
    public static void install() {
        System.setProperty("tornado.load.api.implementation", "tc.Graph");
        System.setProperty("tornado.load.runtime.implementation", "tc.Devices");
        System.setProperty("tornado.load.tornado.implementation", "tc.Settings");
    }

    /**
     * Does the same for {@code -javaagent:tc.jar}.
     *
     * @param options is ignored
     */
    public static void premain(String options) {
        install();
    }
}
