package lapse.client;

/** An event on lease. The receipt is good for this lease only, and the first attempt is 1. */
public record Delivery(String receipt, int attempt, Event event) {}
