package lapse.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import java.time.Instant;

/** A deadline with a payload. It fires as a {@link EventType#TASK_DUE} event. */
public record Task(
        String id, State state, String topic, Data data, Instant dueAt, Instant firedAt) {

    /** Where a task stands. */
    public enum State implements Named {
        SCHEDULED, FIRED, CANCELLED,
        @JsonEnumDefaultValue UNKNOWN
    }
}
