import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Executes a plan of 300 empty tasks 100,000 times, and prints a task's least cost and the process's memory. */
public final class EmptyTasks {
    private static final int TASKS = 300;

    private EmptyTasks() {}

    static void nothing(FloatArray x, int number) {}

    public static void main(String[] args) throws IOException {
        FloatArray x = new FloatArray(16);
        TaskGraph graph = new TaskGraph("g").transferToDevice(DataTransferMode.FIRST_EXECUTION, x);
        for (int task = 0; task < TASKS; task++) {
            graph.task("t" + task, EmptyTasks::nothing, x, task);
        }
        TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.transferToHost(DataTransferMode.EVERY_EXECUTION, x).snapshot());
        for (int round = 1; round <= 5; round++) {
            long least = Long.MAX_VALUE;
            for (int execution = 0; execution < 20_000; execution++) {
                long start = System.nanoTime();
                plan.execute();
                least = Math.min(least, System.nanoTime() - start);
            }
            String memory = Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmRSS")).findFirst().orElse("");
            System.out.println(least / TASKS + " ns a task, " + memory);
        }
    }
}
