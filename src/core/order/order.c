#include "core/order/order.h"

#include "base/duration.h"
#include "base/field_json.h"
#include "core/order/lifecycle.h"
#include "core/order/payments.h"
#include "core/order/prune.h"
#include "core/txn/index.h"

const char *const order_state_names[ORDER_STATE_COUNT + 1] = {
    "queued", "pending", "closing", "paid", "expired", "cancelled", "failed",
};
static const char *const order_cause_names[CAUSE_COUNT + 1] = {
    "placed",      "turn_came", "payment",  "late_payment", "deadline",
    "grace_ended", "cancelled", "sold_out", "sale_ended",   "payment_failed",
};
static const char *const late_payment_names[LATE_PAYMENT_COUNT + 1] = {"refund", "reserve"};

const struct step *order_last_move(const struct order *order)
{
    const struct step *step = &order->history.at[order->history.count - 1];

    while (step > order->history.at && step[-1].state == step->state) {
        step--;
    }
    return step;
}

static enum outcome check_sale_fields(const struct order_input *input, struct verdict *verdict)
{
    const struct {
        const char *field;
        bool sent;
    } from_the_sale[] = {
        {"amount", input->order.amount != ABSENT},
        {"expires_in", input->expires_in_ms != ABSENT},
        {"expires_at", input->order.expires_at_ms != ABSENT},
        {"topic", input->order.topic.at != NULL},
    };

    for (size_t i = 0; i < COUNT_OF(from_the_sale); i++) {
        if (from_the_sale[i].sent) {
            return verdict_invalid(verdict, from_the_sale[i].field,
                                   "comes from the sale: leave it out");
        }
    }
    if (input->order.buyer.at == NULL) {
        return verdict_invalid(verdict, "buyer", "is required in a sale");
    }
    if (input->order.lines.count == 0) {
        return verdict_invalid(verdict, "items", "is required in a sale");
    }
    for (size_t i = 1; input->queue && i < input->order.lines.count; i++) {
        if (!text_equal(input->order.lines.at[i].sku, input->order.lines.at[0].sku)) {
            return verdict_invalid(verdict, "queue", "needs an order of one SKU");
        }
    }
    return OUTCOME_OK;
}

enum outcome order_check_input(const struct order_input *input, struct verdict *verdict)
{
    if (input->order.sale_id.at != NULL) {
        return check_sale_fields(input, verdict);
    }
    if (input->queue) {
        return verdict_invalid(verdict, "queue", "is only for an order in a sale");
    }
    if (input->expires_in_ms != ABSENT && input->order.expires_at_ms != ABSENT) {
        return verdict_invalid(verdict, "expires_at", "cannot be sent with expires_in");
    }
    return OUTCOME_OK;
}

/* Derived fields. The times at which an order was created, paid and closed come from its
 * history. */

static struct text payment_id(const struct scope *scope)
{
    const struct payment *payment = scope->object;

    return text_or(payment->trade_id, payment->transaction_id);
}

enum {
    SHOWN_OPEN,
    SHOWN_CLOSING,
    SHOWN_CLOSED,
    SHOWN_PAID,
    SHOWN_REFUND_DUE,
    SHOWN_REFUNDED,
    SHOWN_WRITTEN_OFF
};

static const char *const payment_state_names[] = {"open",       "closing",  "closed",      "paid",
                                                  "refund_due", "refunded", "written_off", NULL};

static int64_t payment_state(const struct scope *scope)
{
    const struct order *order = scope->outer->object;
    const struct payment *payment = scope->object;

    if (payment_is_awaited(payment)) {
        return order->state == ORDER_PENDING ? SHOWN_OPEN : SHOWN_CLOSING;
    }
    if (payment->status == PAYMENT_CLOSED) {
        return SHOWN_CLOSED;
    }
    const struct refund *refund = payment_refund(order, payment);
    if (refund == NULL) {
        return SHOWN_PAID;
    }
    if (refund_is_owed(refund)) {
        return SHOWN_REFUND_DUE;
    }
    return refund->state == REFUND_SUCCEEDED ? SHOWN_REFUNDED : SHOWN_WRITTEN_OFF;
}

static int64_t position(const struct scope *scope)
{
    const struct order *order = scope->object;

    return order->state == ORDER_QUEUED ? order->position : ABSENT;
}

static int64_t created_at(const struct scope *scope)
{
    return ((const struct order *)scope->object)->history.at[0].at_ms;
}

static int64_t paid_at(const struct scope *scope)
{
    const struct order *order = scope->object;

    return order->state == ORDER_PAID ? order_last_move(order)->at_ms : ABSENT;
}

static bool is_closed(const struct order *order)
{
    return order->state != ORDER_PAID && !order_state_is_open(order->state);
}

static int64_t closed_at(const struct scope *scope)
{
    return is_closed(scope->object) ? order_last_move(scope->object)->at_ms : ABSENT;
}

static struct text close_reason(const struct scope *scope)
{
    const struct order *order = scope->object;

    return is_closed(order) ? text_or(order->cancel_reason,
                                      text_of(order_cause_names[order_last_move(order)->cause]))
                            : TEXT_ABSENT;
}

static int64_t amount_refunded(const struct scope *scope)
{
    return order_amount_refunded(scope->object);
}

static int64_t amount_refundable(const struct scope *scope)
{
    return order_amount_refundable(scope->object);
}

static void write_refunds(struct buffer *out, const struct scope *scope)
{
    const struct order *order = scope->object;

    json_open(out, '[');
    for (size_t i = 0; i < order->refunds.count; i++) {
        fields_write_inner(out, &refund_shape, order->refunds.at[i].refund, scope);
    }
    json_close(out, ']');
}

/* The tables */

/* clang-format off */
static const struct field payment_fields[] = {
    DERIVED("id", ID, 0, "The trade's number or, without a provider, the transaction id.", .text = payment_id),
    STORED(struct payment, 1, status, CHOICE, .max = PAYMENT_STATUS_COUNT - 1),
    FIELD(struct payment, 2, provider, "provider", TEXT, SHOWN | NULLABLE, "Who took it. Null for a payment that the shop reported."),
    STORED(struct payment, 3, trade_id, ID),
    FIELD(struct payment, 4, transaction_id, "transaction_id", ID, SHOWN | NULLABLE, "The gateway's id for it. Null until it is paid."),
    STORED(struct payment, 5, currency, CURRENCY),
    FIELD(struct payment, 6, amount, "amount", MONEY, SHOWN | NULLABLE, "Null if neither the order nor the payment named an amount."),
    DERIVED("state", CHOICE, 0, "Where it stands.", .choices = payment_state_names, .number = payment_state),
    FIELD(struct payment, 7, at_ms, "at", TIME, SHOWN, "When it arrived or, until then, when its trade was opened."),
    STORED(struct payment, 8, refund_id, ID),
};

static const struct shape payment_shape = {STORED_SHAPE(struct payment, payment_fields), .name = "Payment",
                                           .doc = "Money that came for an order, or a trade through which some may come."};

static const struct field link_fields[] = {
    STORED(struct refund_link, 1, id, ID),
    STORED(struct refund_link, 2, refund, POINTER, .flags = SNAPSHOT, .shape = &refund_shape),
};

static const struct shape link_shape = {STORED_SHAPE(struct refund_link, link_fields)};

static const struct field step_fields[] = {
    FIELD(struct step, 1, at_ms, "at", TIME, SHOWN, "When it happened."),
    FIELD(struct step, 2, state, "state", CHOICE, SHOWN, "The state that it left the order in.", .choices = order_state_names),
    FIELD(struct step, 3, cause, "cause", CHOICE, SHOWN, "What brought it about.", .choices = order_cause_names),
    FIELD(struct step, 4, reason, "reason", TEXT, SHOWN | SPARSE, "The reason that was given to cancel. Other entries leave it out.", .max = NOTE_BYTES_MAX),
};

static const struct shape step_shape = {STORED_SHAPE(struct step, step_fields), .name = "Transition", .doc = "One step in an order's history."};

static const struct field order_fields[] = {
    FIELD(struct order, 1, record.id, "id", ID, SHOWN | OPTIONAL | SNAPSHOT,
          "The order's id. Giving one makes the call safe to repeat; without it the server makes one."),
    FIELD(struct order, 23, state, "state", CHOICE, SHOWN, "Where it stands. `pending` and `closing` hold stock. `queued` and `failed` occur only in a sale.",
          .choices = order_state_names, .choices_name = "OrderState"),
    FIELD(struct order, 4, buyer, "buyer", ID, SHOWN | OPTIONAL | NULLABLE, "Who orders."),
    FIELD(struct order, 17, lines, "items", OBJECTS, SHOWN | OPTIONAL,
          "What it holds. Lines of one SKU count together, and are shown as one. Without items, an order is only a deadline.", .max = ORDER_LINES_MAX, .shape = &line_shape),
    FIELD(struct order, 18, amount, "amount", MONEY, SHOWN | OPTIONAL | NULLABLE,
          "What is owed: by default the sum of the items' prices. If only some have one, it must be given; if none has, payments are not checked.",
          .min = 1, .max = AMOUNT_MAX),
    FIELD(struct order, 19, currency, "currency", CURRENCY, SHOWN | OPTIONAL | NULLABLE, "The currency of its amount.", DEFAULT_TEXT(CURRENCY_DEFAULT)),
    FIELD(struct order, 5, sale_id, "sale", ID, SHOWN | OPTIONAL | NULLABLE,
          "The sale that it buys from, which needs `buyer` and `items`. The amount, deadline and topic then come from the sale, and may not be sent."),
    DERIVED("position", INTEGER, NULLABLE, "While queued: an upper bound on its place in line.", .number = position),
    FIELD(struct order, 6, topic, "topic", ID, SHOWN | OPTIONAL | NULLABLE, "A label that its events carry, for routing.", DEFAULT_TEXT(TOPIC_DEFAULT)),
    FIELD(struct order, 7, data, "data", JSON, SHOWN | OPTIONAL | NULLABLE, "Kept, and carried by its events.", .max = DATA_BYTES_MAX),
    DERIVED("created_at", TIME, 0, "When it was placed.", .number = created_at),
    FIELD(struct order, 10, expires_at_ms, "expires_at", TIME, SHOWN | OPTIONAL | NULLABLE,
          "Its deadline. One in the past expires the order at once. A queued order has none until its turn comes."),
    FIELD(struct order, 11, grace_ms, "grace", DURATION, OPTIONAL,
          "How long past its deadline the order stays `closing`, keeping its stock and accepting payment.", .max = DURATION_MS_MAX, DEFAULT(0)),
    FIELD(struct order, 9, late_payment, "late_payment", CHOICE, OPTIONAL,
          "With `reserve`, a payment for an expired order takes the stock again if it can.", .choices = late_payment_names, DEFAULT(LATE_PAYMENT_REFUND)),
    DERIVED("paid_at", TIME, NULLABLE, "When it was paid.", .number = paid_at),
    DERIVED("closed_at", TIME, NULLABLE, "When it expired, was cancelled or failed.", .number = closed_at),
    DERIVED("close_reason", TEXT, NULLABLE, "The reason given to cancel, or else the last cause in the history.", .text = close_reason),
    FIELD(struct order, 22, history, "history", OBJECTS, SHOWN, "What has happened to it, oldest first.", .min = 1, .shape = &step_shape, .keywords = JSON_TEXT("minItems": 1)),
    DERIVED("amount_refunded", MONEY, 0, "Of the payment that paid it: the requested refunds that have succeeded.", .number = amount_refunded),
    DERIVED("amount_refundable", MONEY, NULLABLE,
            "That payment, less the requested refunds that have succeeded, are owed, or may yet be paid by their provider. "
            "0 until it is paid; null if the payment named no amount.", .number = amount_refundable),
    FIELD(struct order, 20, payments, "payments", OBJECTS, SHOWN, "Its payments and trades.", .shape = &payment_shape),
    DERIVED("refunds", OBJECTS, 0, "Its refunds.", .shape = &refund_shape, .write = write_refunds),
    STORED(struct order, 21, refunds, OBJECTS, .shape = &link_shape),
    STORED(struct order, 2, number, INTEGER),
    STORED(struct order, 3, fingerprint, HASH, .flags = FINGERPRINT),
    STORED(struct order, 8, cancel_reason, TEXT),
    STORED(struct order, 12, close_limit_ms, DURATION),
    STORED(struct order, 13, cancelling, BOOLEAN),
    STORED(struct order, 14, touched_at_ms, TIME),
    STORED(struct order, 15, ticket, INTEGER),
    STORED(struct order, 16, position, INTEGER),
    STORED(struct order, 24, awaits_restore, BOOLEAN),
};

static const char order_example[] = JSON_TEXT(
    {"id": "order-1", "state": "pending", "buyer": "ann", "items": [{"sku": "tea", "quantity": 2}], "amount": 2400,
     "created_at": "2030-11-11T08:00:00.000Z", "expires_at": "2030-11-11T08:15:00.000Z", "amount_refundable": 0,
     "history": [{"at": "2030-11-11T08:00:00.000Z", "state": "pending", "cause": "placed"}]});
/* clang-format on */

const struct shape order_shape = {
    RECORD_SHAPE(struct order, order_fields), .name = "Order",
    .doc = "Stock that is held until it is paid for or a deadline passes.",
    .example = order_example};

static struct index_place by_buyer(const struct record *record)
{
    const struct order *order = (const struct order *)record;

    return (struct index_place){order->buyer, order->buyer.at ? order->number : ABSENT,
                                .label = order->sale_id};
}

/* It shares its letter with usage_kind; see kind_of_key(). */
const struct index orders_by_buyer = {INDEX('b', "orders by buyer", &order_kind), .place = by_buyer,
                                      .is_unique = true};

const struct kind order_kind = {'o',
                                "order",
                                &order_shape,
                                .event_shape = &order_shape,
                                .indexes = INDEXES(&orders_by_buyer),
                                .settle = order_settle,
                                .prune = order_prune};
