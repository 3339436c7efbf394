#include "core/order/checkout.h"

#include "base/invariant.h"
#include "core/order/hold.h"
#include "core/order/lifecycle.h"
#include "core/order/payments.h"
#include "core/order/queue.h"
#include "core/order/usage.h"
#include "core/sale/sale.h"
#include "core/txn/sequence.h"

static struct order draft_of(struct txn *txn, const struct order_input *input)
{
    struct order draft = input->order;

    draft.state = ORDER_DRAFT;
    draft.number = txn->totals.orders_made;
    draft.expires_at_ms =
        number_or(draft.expires_at_ms,
                  txn->now_ms + number_or(input->expires_in_ms, ORDER_EXPIRES_IN_MS_DEFAULT));
    draft.lines = lines_merge(txn, &draft.lines);
    return draft;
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

/* Set the amount from the items' prices. If no item has a price, it stays ABSENT. If only some
 * have, the order is refused: a partial sum would undercharge, and no amount would accept any
 * payment. */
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
static enum outcome check_draft(struct order *draft, bool may_queue, struct verdict *verdict)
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

static void create(struct txn *txn, struct order *order, struct page *page, bool queued)
{
    INVARIANT(order->state == ORDER_DRAFT && !order->record.exists);
    INVARIANT(order->number == txn->totals.orders_made);
    INVARIANT(order->sale == NULL || sale_state(order->sale) == SALE_LIVE);

    txn->totals.orders_made++;
    sequence_add(txn, page, order->number, order->record.id);
    if (order->sale != NULL) {
        order->sale->order_count++;
        order->topic = order->sale->topic;
        order->expires_at_ms = queued ? ABSENT : txn->now_ms + order->sale->expires_in_ms;
    }
    order_move(txn, order, queued ? ORDER_QUEUED : ORDER_PENDING, CAUSE_PLACED);
}

enum outcome checkout_place(struct txn *txn, const struct order_input *input,
                            struct verdict *verdict)
{
    enum outcome outcome = order_check_input(input, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    struct order *order = record_open(txn, &order_kind, input->order.record.id);
    struct page *page = sequence_last_page(txn, SEQUENCE_ORDERS, txn->totals.orders_made);
    struct order draft = draft_of(txn, input);
    order_gather(txn, &draft);
    usage_settle_others(txn, &draft);
    if (input->queue) {
        queue_gather(txn, &draft);
    }
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }

    /* Check the id first, so that a repeat of a successful order does not get "sold out". */
    verdict->record = &order->record;
    if (order->record.exists) {
        return order->fingerprint == draft.fingerprint ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (!id_is_addressable(input->order.record.id)) {
        return verdict_unaddressable(verdict, "id");
    }
    if (draft.sale_id.at != NULL && !id_is_addressable(draft.buyer)) {
        return verdict_unaddressable(verdict, "buyer");
    }
    outcome = check_draft(&draft, input->queue, verdict);
    if (outcome_is_success(outcome)) {
        draft.record = order->record;
        *order = draft;
        create(txn, order, page, outcome == OUTCOME_ACCEPTED);
    }
    return outcome;
}

static void cancel_open(struct txn *txn, struct order *order, bool must_wait)
{
    INVARIANT(order_state_is_open(order->state));

    order->cancelling = must_wait;
    if (!must_wait) {
        order_move(txn, order, ORDER_CANCELLED, CAUSE_CANCELLED);
    } else if (order->state == ORDER_PENDING) {
        order_move(txn, order, ORDER_CLOSING, CAUSE_CANCELLED);
    } else {
        order_add_step(txn, order, CAUSE_CANCELLED);
        order_advance(txn, order);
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
        cancel_open(txn, order, !refunds && order_awaits_trade(order));
    } else if (refunds && order_accepts_payment(order)) {
        order->late_payment = LATE_PAYMENT_REFUND; /* A late payment must not revive it. */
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
    struct order *order = record_open(txn, &order_kind, extend->id);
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
