package lapse.client;

/** Adds or removes units, once per id. The reason may be null. */
public record Adjustment(String id, long delta, String reason) {}
