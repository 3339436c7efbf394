package lapse.client;

/**
 * The figures of one SKU.
 *
 * @param price in minor units, as all money is
 * @param onHand available + held + allotted
 * @param allotted set aside by sales, and held by nobody
 */
public record Stock(
        String sku, String name, Long price,
        long onHand, long available, long held, long allotted, long sold) {}
