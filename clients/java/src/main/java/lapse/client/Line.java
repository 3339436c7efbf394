package lapse.client;

/** A quantity of one SKU. */
public record Line(String sku, long quantity) {}
