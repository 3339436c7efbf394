package lapse.client;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** A sale to create or replace. */
public final class SaleInput extends Input<SaleInput> {
    /** The end is exclusive. */
    public SaleInput(Instant startsAt, Instant endsAt, List<SaleItemInput> items) {
        set("starts_at", startsAt);
        set("ends_at", endsAt);
        set("items", items.stream().map(Input::fields).toList());
    }

    public SaleInput name(String name) {
        return set("name", name);
    }

    /** How long a buyer has to pay. */
    public SaleInput expiresIn(Duration expiresIn) {
        return set("expires_in", expiresIn);
    }

    /** Of each item: 1 by default. */
    public SaleInput limitPerBuyer(long limitPerBuyer) {
        return set("limit_per_buyer", limitPerBuyer);
    }

    /** Unpaid orders of one buyer. */
    public SaleInput maxOpenPerBuyer(long maxOpenPerBuyer) {
        return set("max_open_per_buyer", maxOpenPerBuyer);
    }

    /** Orders that may wait for each item: 10,000 by default. */
    public SaleInput queueLimit(long queueLimit) {
        return set("queue_limit", queueLimit);
    }

    public SaleInput topic(String topic) {
        return set("topic", topic);
    }

    /** Any value that {@link Data#of} takes. */
    public SaleInput data(Object data) {
        return set("data", Data.of(data));
    }
}
