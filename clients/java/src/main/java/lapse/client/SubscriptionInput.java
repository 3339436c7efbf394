package lapse.client;

import java.time.Duration;
import java.util.List;

/** A pull subscription to make or change. */
public final class SubscriptionInput extends Input<SubscriptionInput> {
    /** Where a new subscription begins: now, by default. */
    public enum From implements Named { NOW, START }

    /** All by default. */
    public SubscriptionInput types(EventType... types) {
        return set("types", List.of(types));
    }

    /** All by default. */
    public SubscriptionInput topics(String... topics) {
        return set("topics", List.of(topics));
    }

    public SubscriptionInput from(From from) {
        return set("from", from);
    }

    /** Before an event becomes a dead letter: 16 by default. */
    public SubscriptionInput maxAttempts(int maxAttempts) {
        return set("max_attempts", maxAttempts);
    }

    /** Before the first retry: a second by default. It doubles, up to an hour. */
    public SubscriptionInput backoff(Duration backoff) {
        return set("backoff", backoff);
    }
}
