package lapse.client;

import java.time.Instant;

/** Selects sales. */
public final class SaleFilter extends Filter<SaleFilter> {
    public SaleFilter state(Sale.State state) {
        return set("state", state);
    }

    /** Only those that end after this. */
    public SaleFilter from(Instant from) {
        return set("from", from);
    }

    /** Only those that start before this. */
    public SaleFilter to(Instant to) {
        return set("to", to);
    }
}
