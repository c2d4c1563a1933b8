package uk.ac.manchester.tornado.api.common;

/** Stand-in: a task's function, followed by its arguments. */
public class TaskPackage {
    private final String id;
    private final Object[] parameters;

    public TaskPackage(String id, Object... parameters) {
        this.id = id;
        this.parameters = parameters;
    }

    public String getId() {
        return id;
    }

    public Object[] getTaskParameters() {
        return parameters;
    }

    public boolean isPrebuiltTask() {
        return false;
    }
}
