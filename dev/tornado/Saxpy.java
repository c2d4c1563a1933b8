import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.exceptions.TornadoExecutionPlanException;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** A whole program, to be timed from launch to exit. With an argument, it calls the method directly. */
public final class Saxpy {
    private Saxpy() {}

    static void saxpy(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    public static void main(String[] args) throws TornadoExecutionPlanException {
        FloatArray x = new FloatArray(Integer.getInteger("size", 1 << 20));
        FloatArray y = new FloatArray(x.getSize());
        x.init(2);
        if (args.length > 0) {
            saxpy(3, x, y);
        } else {
            TaskGraph graph = new TaskGraph("g").transferToDevice(DataTransferMode.EVERY_EXECUTION, x, y)
                    .task("t", Saxpy::saxpy, 3f, x, y).transferToHost(DataTransferMode.EVERY_EXECUTION, y);
            try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot())) {
                plan.execute();
            }
        }
        System.out.println(y.get(y.getSize() - 1));
    }
}
