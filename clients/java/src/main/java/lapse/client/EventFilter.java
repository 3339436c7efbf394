package lapse.client;

import java.time.Duration;
import java.util.List;

/** Selects events from the log. */
public final class EventFilter extends Input<EventFilter> {
    /** The last sequence number seen. Without it, reading starts at the oldest event kept. */
    public EventFilter after(long after) {
        return set("after", after);
    }

    /** 100 by default; at most 1,000. */
    public EventFilter limit(int limit) {
        return set("limit", limit);
    }

    /** How long to wait for an event; at most 5 minutes. */
    public EventFilter waitUpTo(Duration wait) {
        return set("wait", wait);
    }

    public EventFilter types(EventType... types) {
        return set("type", List.of(types));
    }

    /** None may hold a comma. */
    public EventFilter topics(String... topics) {
        return set("topic", List.of(topics));
    }
}
