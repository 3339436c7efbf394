package lapse.client;

/** One SKU to offer in a sale. */
public final class SaleItemInput extends Input<SaleItemInput> {
    /** The quantity is the total over the life of the sale. */
    public SaleItemInput(String sku, long quantity, long price) {
        set("sku", sku);
        set("quantity", quantity);
        set("price", price);
    }

    /** The sale's by default. */
    public SaleItemInput limitPerBuyer(long limitPerBuyer) {
        return set("limit_per_buyer", limitPerBuyer);
    }

    /** Any value that {@link Data#of} takes. */
    public SaleItemInput data(Object data) {
        return set("data", Data.of(data));
    }
}
