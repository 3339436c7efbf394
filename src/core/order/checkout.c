#include "core/order/checkout.h"

#include "core/kinds.h"
#include "core/order/hold.h"
#include "core/order/queue.h"
#include "core/order/usage.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/stock/stock.h"
#include "core/txn/limits.h"
#include "core/txn/sequence.h"

static enum outcome check_sale_fields(const struct checkout_place *place, struct verdict *verdict)
{
    const struct {
        const char *field;
        bool sent;
    } from_the_sale[] = {
        {"amount", place->amount != ABSENT},
        {"expires_in", place->expires_in_ms != ABSENT},
        {"expires_at", place->expires_at_ms != ABSENT},
        {"topic", place->topic.at != NULL},
    };

    for (size_t i = 0; i < COUNT_OF(from_the_sale); i++) {
        if (from_the_sale[i].sent) {
            return verdict_invalid(verdict, from_the_sale[i].field,
                                   "comes from the sale: leave it out");
        }
    }
    if (place->buyer.at == NULL) {
        return verdict_invalid(verdict, "buyer", "is required in a sale");
    }
    if (place->lines.count == 0) {
        return verdict_invalid(verdict, "items", "is required in a sale");
    }
    for (size_t i = 1; place->queue && i < place->lines.count; i++) {
        if (!text_equal(place->lines.at[i].sku, place->lines.at[0].sku)) {
            return verdict_invalid(verdict, "queue", "needs an order of one SKU");
        }
    }
    return OUTCOME_OK;
}

static enum outcome check_fields(const struct checkout_place *place, struct verdict *verdict)
{
    if (place->sale.at != NULL) {
        return check_sale_fields(place, verdict);
    }
    if (place->queue) {
        return verdict_invalid(verdict, "queue", "is only for an order in a sale");
    }
    if (place->expires_in_ms != ABSENT && place->expires_at_ms != ABSENT) {
        return verdict_invalid(verdict, "expires_at", "cannot be sent with expires_in");
    }
    return OUTCOME_OK;
}

static struct order draft_of(struct txn *txn, const struct checkout_place *place)
{
    return (struct order){
        .state = ORDER_DRAFT,
        .late_payment = (enum late_payment)number_or(place->late_payment, LATE_PAYMENT_REFUND),
        .number = txn->totals.orders_made,
        .fingerprint = place->fingerprint,
        .buyer = place->buyer,
        .sale_id = place->sale,
        .currency = place->currency,
        .topic = place->topic,
        .data = place->data,
        .amount = place->amount,
        .expires_at_ms =
            number_or(place->expires_at_ms,
                      txn->now_ms + number_or(place->expires_in_ms, ORDER_EXPIRES_IN_MS_DEFAULT)),
        .grace_ms = number_or(place->grace_ms, 0),
        .lines = order_merge_lines(txn, &place->lines),
    };
}

enum outcome checkout_admits(const struct order *order, struct verdict *verdict)
{
    enum outcome outcome = OUTCOME_OK;

    if (order->sale != NULL) {
        outcome = sale_check_live(order->sale, verdict);
        if (outcome == OUTCOME_OK) {
            outcome = usage_check(order, verdict);
        }
    }
    return outcome == OUTCOME_OK ? hold_check(order, verdict) : outcome;
}

static int64_t price_of(const struct order *order, const struct line *line)
{
    return order->sale ? sale_item(order->sale, line->sku)->price : line->stock->price;
}

/* Set the amount from the items' prices. With none at all it stays absent; with only some, any
 * payment would do for goods that have a price. */
static enum outcome add_up_prices(struct order *order, struct verdict *verdict)
{
    const struct line *unpriced = NULL;

    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        int64_t price = price_of(order, line), total = number_or(order->amount, 0);
        if (price == ABSENT) {
            unpriced = unpriced ? unpriced : line;
        } else if (price > (AMOUNT_MAX - total) / line->quantity) {
            return verdict_invalid(verdict, "items", "cost more than 9007199254740991 together");
        } else {
            order->amount = total + price * line->quantity;
        }
    }
    if (unpriced != NULL && order->amount != ABSENT) {
        verdict->sku = unpriced->sku;
        return OUTCOME_PRICE_MISSING;
    }
    return OUTCOME_OK;
}

/* CREATED if the draft may hold its units, ACCEPTED if it may wait for them. */
static enum outcome judge(struct order *draft, bool may_queue, struct verdict *verdict)
{
    enum outcome outcome = checkout_admits(draft, verdict);

    if (outcome == OUTCOME_ALL_HELD && may_queue) {
        outcome = queue_has_room(draft) ? OUTCOME_ACCEPTED : OUTCOME_QUEUE_FULL;
    }
    if (!outcome_is_success(outcome)) {
        return outcome;
    }
    enum outcome priced = draft->amount == ABSENT ? add_up_prices(draft, verdict) : OUTCOME_OK;
    if (priced != OUTCOME_OK) {
        return priced;
    }
    return outcome == OUTCOME_OK ? OUTCOME_CREATED : outcome;
}

static void enter(struct txn *txn, struct order *order, struct page *page, bool queued)
{
    txn->totals.orders_made++;
    sequence_add(txn, page, order->number, order->record.id);
    order_index(txn, order, true);
    if (order->sale != NULL) {
        order->sale->order_count++;
        order->topic = order->sale->topic;
        order->expires_at_ms = queued ? ABSENT : txn->now_ms + order->sale->expires_in_ms;
    }
    order_move(txn, order, queued ? ORDER_QUEUED : ORDER_PENDING, CAUSE_PLACED);
}

enum outcome checkout_place(struct txn *txn, const struct checkout_place *place,
                            struct verdict *verdict)
{
    enum outcome outcome = check_fields(place, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    struct order *order = record_open(txn, RECORD_ORDER, place->id);
    struct page *page = sequence_last_page(txn, SEQUENCE_ORDERS, txn->totals.orders_made);
    struct order draft = draft_of(txn, place);
    order_gather(txn, &draft);
    usage_settle_others(txn, &draft);
    if (place->queue) {
        queue_gather(txn, &draft);
    }
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }

    /* The id comes before any refusal, so that a winner who asks again is not told "sold out". */
    verdict->record = &order->record;
    if (order->record.exists) {
        return order->fingerprint == place->fingerprint ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (!id_is_addressable(place->id)) {
        return verdict_unaddressable(verdict, "id");
    }
    if (place->sale.at != NULL && !id_is_addressable(place->buyer)) {
        return verdict_unaddressable(verdict, "buyer");
    }
    outcome = judge(&draft, place->queue, verdict);
    if (outcome_is_success(outcome)) {
        draft.record = order->record;
        *order = draft;
        enter(txn, order, page, outcome == OUTCOME_ACCEPTED);
    }
    return outcome;
}

static void cancel_open(struct txn *txn, struct order *order, bool must_wait)
{
    order->cancelling = must_wait;
    if (!must_wait) {
        order_move(txn, order, ORDER_CANCELLED, CAUSE_CANCELLED);
    } else if (order->state == ORDER_PENDING) {
        order_move(txn, order, ORDER_CLOSING, CAUSE_CANCELLED);
    } else {
        order_add_step(txn, order, CAUSE_CANCELLED);
        order_keep_time(txn, order);
    }
}

enum outcome checkout_cancel(struct txn *txn, const struct checkout_cancel *cancel,
                             struct verdict *verdict)
{
    struct order *order = order_open(txn, cancel->id);
    enum outcome outcome = record_found(txn, &order->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    bool refunds = cancel->if_paid == IF_PAID_REFUND;
    if (order_state_is_open(order->state) && (!order->cancelling || refunds)) {
        order->cancel_reason = text_or(cancel->reason, order->cancel_reason);
        cancel_open(txn, order, !refunds && trade_keeps_stock(order));
    } else if (refunds && payment_is_welcome(order)) {
        order->late_payment = LATE_PAYMENT_REFUND; /* It has expired, and must not come back. */
        order->cancel_reason = cancel->reason;
        order_add_step(txn, order, CAUSE_CANCELLED);
    }
    if (order->state == ORDER_CLOSING) {
        return OUTCOME_ACCEPTED;
    }
    return order->state == ORDER_PAID ? OUTCOME_ALREADY_PAID : OUTCOME_OK;
}

enum outcome checkout_extend(struct txn *txn, const struct checkout_extend *extend,
                             struct verdict *verdict)
{
    struct order *order = record_open(txn, RECORD_ORDER, extend->id);
    enum outcome outcome = record_found(txn, &order->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (order->state != ORDER_PENDING) {
        return OUTCOME_NOT_PENDING;
    }
    if (extend->expires_at_ms > order->expires_at_ms) {
        if (payment_any_awaited(order)) {
            return OUTCOME_TRADE_OPEN;
        }
        order->expires_at_ms = extend->expires_at_ms;
        order_touch(txn, order);
        txn_schedule(txn, LANE_ORDERS, order->expires_at_ms, &order->record);
        txn_emit(txn, EVENT_ORDER_EXTENDED, order->topic, &order->record);
    }
    return OUTCOME_OK;
}
