package lapse.client;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import java.time.Instant;
import java.util.List;

/**
 * Money on its way back to a buyer.
 *
 * @param order null for money whose trade is unknown
 * @param provider null if the shop returns the money itself
 * @param amount null if neither the order nor the payment named one
 */
public record Refund(
        String id, String order, String provider, String transactionId, Long amount,
        String currency, Reason reason, State state, String error, String note, List<Line> restock,
        Instant createdAt, Instant resolvedAt) {

    /** A due refund is the shop's to return and resolve. A processing one is a provider's. */
    public enum State implements Named {
        SUCCEEDED, FAILED, DUE, PROCESSING,
        @JsonEnumDefaultValue UNKNOWN
    }

    /** Why the money goes back. */
    public enum Reason implements Named {
        REQUESTED, LATE, AMOUNT_MISMATCH, SECOND_PAYMENT, UNKNOWN_TRADE,
        @JsonEnumDefaultValue UNKNOWN
    }
}
