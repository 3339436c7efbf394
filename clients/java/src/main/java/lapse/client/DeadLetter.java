package lapse.client;

import java.time.Instant;

/** An event that used up its attempts. */
public record DeadLetter(long sequence, int attempts, String error, Instant deadAt, Event event) {}
