package tc;

import java.util.ArrayList;
import java.util.List;

/** The figures of one execution of a graph, in nanoseconds and bytes. They are 0 unless it is on. */
final class Profile {
    static final Profile OFF = new Profile(false);

    final boolean isOn;
    long total;
    /** From bytecode to optimised IR. */
    long compiling;
    /** From there to the device's code. */
    long building;
    long sending;
    long fetching;
    /** What it takes to start the copies, and the launches. */
    long arranging;
    long launching;
    long running;
    long bytesSent;
    long bytesFetched;
    long bytesOnDevice;
    private final List<String> tasks = new ArrayList<>();

    Profile(boolean isOn) {
        this.isOn = isOn;
    }

    /** With the profiler off, no time passes. */
    long now() {
        return isOn ? System.nanoTime() : 0;
    }

    void sent(HostArray array, long time) {
        if (isOn) {
            sending += time;
            bytesSent += array.sizeWithHeader();
        }
    }

    void fetched(HostArray array, long time) {
        if (isOn) {
            fetching += time;
            bytesFetched += array.sizeWithHeader();
        }
    }

    void ran(Step step, long time) {
        running += time;
        tasks.add(quoted(step.task.name()) + ": {\"METHOD\": " + quoted(step.task.code().toString())
                + ", \"DEVICE\": " + quoted(step.device.toString()) + ", " + entry("TASK_KERNEL_TIME", time) + "}");
    }

    /** Under the names of the API's {@code ProfilerType}. */
    String toJson(String graph) {
        List<String> entries = new ArrayList<>(List.of(entry("TOTAL_TASK_GRAPH_TIME", total),
                entry("TOTAL_GRAAL_COMPILE_TIME", compiling), entry("TOTAL_DRIVER_COMPILE_TIME", building),
                entry("COPY_IN_TIME", sending), entry("COPY_OUT_TIME", fetching), entry("TOTAL_KERNEL_TIME", running),
                entry("TOTAL_DISPATCH_DATA_TRANSFERS_TIME", arranging), entry("TOTAL_DISPATCH_KERNEL_TIME", launching),
                entry("TOTAL_COPY_IN_SIZE_BYTES", bytesSent), entry("TOTAL_COPY_OUT_SIZE_BYTES", bytesFetched),
                entry("ALLOCATION_BYTES", bytesOnDevice)));
        entries.addAll(tasks);
        return "{\n    " + quoted(graph) + ": {\n        " + String.join(",\n        ", entries) + "\n    }\n}\n";
    }

    private static String entry(String name, long value) {
        return quoted(name) + ": \"" + value + "\"";
    }

    private static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char letter : text.toCharArray()) {
            quoted.append(letter < ' ' || letter == '"' || letter == '\\' ? String.format("\\u%04x", (int) letter) : letter);
        }
        return quoted.append('"').toString();
    }
}
