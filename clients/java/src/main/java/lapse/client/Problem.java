package lapse.client;

import java.io.Serializable;
import java.time.Instant;

/**
 * The server's account of a refusal. What follows the detail is null where it does not apply.
 *
 * @param detail what happened and what to do, for a person
 * @param field the invalid field, such as "items[0].quantity"
 * @param refund with {@code REFUND_DUE}, the refund that was recorded
 * @param dueAt with {@code TASK_CHANGED}, the deadline now
 * @param after with {@code CURSOR_TOO_OLD} or {@code CURSOR_AHEAD}, the nearest cursor that works
 */
public record Problem(
        int status, ProblemCode code, String detail,
        String field, String sku, String order, String refund, Refund.Reason reason,
        Long onHand, Long available, Long held, Long allotted, Long sold,
        Instant dueAt, Long after, String providerError) implements Serializable {}
