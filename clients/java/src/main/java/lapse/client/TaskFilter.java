package lapse.client;

/** Selects tasks. */
public final class TaskFilter extends Filter<TaskFilter> {
    public TaskFilter state(Task.State state) {
        return set("state", state);
    }

    public TaskFilter topic(String topic) {
        return set("topic", topic);
    }
}
