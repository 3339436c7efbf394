package lapse.client;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A filter and a cursor in the event log.
 *
 * @param target "pull", or the scheme of its configured URL
 * @param cursor every event up to this one has been taken from the log
 * @param lag its events that are neither confirmed nor dead
 */
public record Subscription(
        String name, String target, List<EventType> types, List<String> topics,
        int maxAttempts, Duration backoff, boolean paused,
        long cursor, long lag, long inFlight, long delivered, long dead,
        boolean failing, String lastError, Instant lastErrorAt) {}
