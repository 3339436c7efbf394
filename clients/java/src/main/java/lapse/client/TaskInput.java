package lapse.client;

import java.time.Duration;
import java.time.Instant;

/** A task to schedule. */
public final class TaskInput extends Input<TaskInput> {
    private TaskInput() {}

    public static TaskInput dueIn(Duration delay) {
        return new TaskInput().set("due_in", delay);
    }

    public static TaskInput dueAt(Instant time) {
        return new TaskInput().set("due_at", time);
    }

    public TaskInput topic(String topic) {
        return set("topic", topic);
    }

    /** Any value that {@link Data#of} takes. */
    public TaskInput data(Object data) {
        return set("data", Data.of(data));
    }
}
