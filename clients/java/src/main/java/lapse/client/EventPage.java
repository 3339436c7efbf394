package lapse.client;

import java.util.List;

/**
 * A stretch of the log.
 *
 * @param next the next {@link EventFilter#after}; it moves past events that the filter left out
 */
public record EventPage(List<Event> events, long next) {}
