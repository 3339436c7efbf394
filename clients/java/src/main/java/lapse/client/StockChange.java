package lapse.client;

/** The stock after an edit, with the adjustment if one caused it. */
public record StockChange(
        String sku, String name, Long price,
        long onHand, long available, long held, long allotted, long sold, Adjustment adjustment) {}
