package lapse.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A fixed quantity on offer to a crowd.
 *
 * @param now the server's time, for a countdown
 * @param expiresIn how long a buyer has to pay
 */
public record Sale(
        String id, String name, State state, Instant now,
        Instant startsAt, Instant endsAt, Instant endedAt, Duration expiresIn,
        long limitPerBuyer, Long maxOpenPerBuyer, long queueLimit, String topic, Data data,
        List<Item> items) {

    /** Where a sale stands. */
    public enum State implements Named {
        UPCOMING, LIVE, PAUSED, ENDED,
        @JsonEnumDefaultValue UNKNOWN
    }

    /** The figures of one SKU in a sale. */
    public record Item(
            String sku, long quantity, long price, long limitPerBuyer,
            long available, long held, long sold, long queued, Data data) {}
}
