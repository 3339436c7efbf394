package lapse.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import java.time.Instant;
import java.util.List;

/**
 * Stock that is held until it is paid for or a deadline passes.
 *
 * @param amount if null, payments are not checked against it
 * @param position while queued, an upper bound on its place in line
 * @param expiresAt null until a queued order gets its turn
 * @param closedAt set if it expired, was cancelled or failed
 */
public record Order(
        String id, State state, String buyer, List<Line> items, Long amount, String currency,
        String sale, Long position, String topic, Data data,
        Instant createdAt, Instant expiresAt, Instant paidAt, Instant closedAt, String closeReason,
        List<Transition> history, List<Payment> payments, List<Refund> refunds) {

    /** Pending and closing orders hold stock. Only one in a sale can be queued or failed. */
    public enum State implements Named {
        QUEUED, PENDING, CLOSING, PAID, EXPIRED, CANCELLED, FAILED,
        @JsonEnumDefaultValue UNKNOWN
    }

    /** One step in an order's history. Its cause is a word such as "payment" or "deadline". */
    public record Transition(Instant at, State state, String cause) {}
}
