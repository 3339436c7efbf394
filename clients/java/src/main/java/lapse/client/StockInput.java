package lapse.client;

/** A SKU's stock. What is not set is kept as it is. */
public final class StockInput extends Input<StockInput> {
    public StockInput onHand(long onHand) {
        return set("on_hand", onHand);
    }

    /** Refuse with {@link ProblemCode#STOCK_CHANGED} unless this is the count now. */
    public StockInput expectedOnHand(long expectedOnHand) {
        return set("expected_on_hand", expectedOnHand);
    }

    /** The sold figure when the count was taken. What has sold since is subtracted. */
    public StockInput asOfSold(long asOfSold) {
        return set("as_of_sold", asOfSold);
    }

    public StockInput name(String name) {
        return set("name", name);
    }

    public StockInput price(long price) {
        return set("price", price);
    }
}
