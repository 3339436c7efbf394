package lapse.client;

/** Pages through a list that has no filters. */
public final class Paging extends Filter<Paging> {}
