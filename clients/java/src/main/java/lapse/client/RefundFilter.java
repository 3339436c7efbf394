package lapse.client;

/** Selects refunds. */
public final class RefundFilter extends Filter<RefundFilter> {
    public RefundFilter state(Refund.State state) {
        return set("state", state);
    }

    public RefundFilter order(String order) {
        return set("order", order);
    }
}
