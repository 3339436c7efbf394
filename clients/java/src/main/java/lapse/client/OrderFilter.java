package lapse.client;

/** Selects orders. Its fields combine. */
public final class OrderFilter extends Filter<OrderFilter> {
    public OrderFilter state(Order.State state) {
        return set("state", state);
    }

    public OrderFilter buyer(String buyer) {
        return set("buyer", buyer);
    }

    public OrderFilter sale(String sale) {
        return set("sale", sale);
    }

    public OrderFilter transactionId(String transactionId) {
        return set("transaction_id", transactionId);
    }
}
