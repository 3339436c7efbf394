#include "core/order/order.h"

#include "base/codec.h"
#include "base/invariant.h"
#include "core/kinds.h"
#include "core/order/hold.h"
#include "core/order/queue.h"
#include "core/order/restore.h"
#include "core/order/usage.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/txn/sequence.h"

const char *const order_state_names[ORDER_STATE_COUNT + 1] = {
    "queued", "pending", "closing", "paid", "expired", "cancelled", "failed",
};
const char *const order_cause_names[CAUSE_COUNT + 1] = {
    "placed",      "turn_came", "payment",  "late_payment", "deadline",
    "grace_ended", "cancelled", "sold_out", "sale_ended",   "payment_failed",
};
const char *const late_payment_names[LATE_PAYMENT_COUNT + 1] = {"refund", "reserve"};

#define FROM(state) (1U << ORDER_##state)

/* For each state: where an order may come from, and what the event is called. */
static const struct {
    unsigned from;
    enum event_type event;
} arrivals[ORDER_STATE_COUNT] = {
    [ORDER_QUEUED] = {FROM(DRAFT), EVENT_ORDER_QUEUED},
    [ORDER_PENDING] = {FROM(DRAFT) | FROM(QUEUED), EVENT_ORDER_CREATED},
    [ORDER_CLOSING] = {FROM(PENDING), EVENT_ORDER_CLOSING},
    [ORDER_PAID] = {FROM(PENDING) | FROM(CLOSING) | FROM(EXPIRED), EVENT_ORDER_PAID},
    [ORDER_EXPIRED] = {FROM(PENDING) | FROM(CLOSING), EVENT_ORDER_EXPIRED},
    [ORDER_CANCELLED] = {FROM(QUEUED) | FROM(PENDING) | FROM(CLOSING), EVENT_ORDER_CANCELLED},
    [ORDER_FAILED] = {FROM(QUEUED), EVENT_ORDER_FAILED},
};

struct line *order_line(const line_vector *lines, struct text sku)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (text_equal(lines->at[i].sku, sku)) {
            return &lines->at[i];
        }
    }
    return NULL;
}

line_vector order_merge_lines(struct txn *txn, const line_vector *lines)
{
    line_vector merged = {ARENA_NEW(&txn->arena, struct line, lines->count), 0, lines->count};

    for (size_t i = 0; i < lines->count; i++) {
        struct line *line = order_line(&merged, lines->at[i].sku);
        if (line == NULL) {
            line = &merged.at[merged.count++];
            line->sku = lines->at[i].sku;
        }
        line->quantity += lines->at[i].quantity;
    }
    return merged;
}

static void gather_refunds(struct txn *txn, struct order *order)
{
    for (size_t i = 0; i < order->refunds.count; i++) {
        order->refunds.at[i].refund = txn_get(txn, RECORD_REFUND, order->refunds.at[i].id);
    }
}

void order_gather(struct txn *txn, struct order *order)
{
    gather_refunds(txn, order);
    for (size_t i = 0; i < order->payments.count; i++) {
        struct payment *payment = &order->payments.at[i];
        if (payment_is_awaited(payment)) {
            payment->trade = txn_get(txn, RECORD_TRADE, payment->trade_id);
        }
    }
    for (size_t i = 0; i < order->lines.count; i++) {
        order->lines.at[i].stock = txn_get(txn, RECORD_STOCK, order->lines.at[i].sku);
    }
    if (order->sale_id.at != NULL) {
        order->usage = usage_get(txn, order->buyer, order->sale_id);
        order->sale = sale_open(txn, order->sale_id);
        if (order->state == ORDER_QUEUED) {
            queue_gather(txn, order);
        }
    }
}

struct order *order_open(struct txn *txn, struct text id)
{
    struct order *order = record_open(txn, RECORD_ORDER, id);

    order_gather(txn, order);
    return order;
}

static bool holds_units(enum order_state state)
{
    return state == ORDER_PENDING || state == ORDER_CLOSING;
}

const struct step *order_last_move(const struct order *order)
{
    const struct step *step = &order->history.at[order->history.count - 1];

    while (step > order->history.at && step[-1].state == step->state) {
        step--;
    }
    return step;
}

int64_t order_due_at_ms(const struct order *order)
{
    if (order->state != ORDER_CLOSING) {
        return order->expires_at_ms;
    }
    int64_t grace_end_ms = order->cancelling ? 0 : order->expires_at_ms + order->grace_ms;
    return MAX(grace_end_ms, trade_keeps_stock(order)
                                 ? order_last_move(order)->at_ms + order->close_limit_ms
                                 : 0);
}

static bool is_due(const struct txn *txn, const struct order *order)
{
    return holds_units(order->state) && order_due_at_ms(order) <= txn->now_ms &&
           !(order->awaits_restore && restore_protects(&txn->totals, order));
}

static void count(struct totals *totals, enum order_state state, int64_t change)
{
    totals->orders_queued += state == ORDER_QUEUED ? change : 0;
    totals->orders_pending += state == ORDER_PENDING ? change : 0;
    totals->orders_closing += state == ORDER_CLOSING ? change : 0;
}

static void move_units(struct txn *txn, struct order *order, enum order_state to)
{
    if (order->state == ORDER_QUEUED) {
        queue_leave(txn, order);
    } else if (to == ORDER_QUEUED) {
        queue_join(txn, order);
    }
    if (!holds_units(order->state) && (to == ORDER_PENDING || to == ORDER_PAID)) {
        hold_take(txn, order);
    }
    if (to == ORDER_PAID) {
        hold_sell(txn, order);
    } else if (holds_units(order->state) && !holds_units(to)) {
        hold_release(txn, order);
    }
}

void order_add_step(struct txn *txn, struct order *order, enum order_cause cause)
{
    *ARENA_PUSH(&txn->arena, order->history) =
        (struct step){txn->now_ms, order->state, cause,
                      cause == CAUSE_CANCELLED ? order->cancel_reason : TEXT_ABSENT};
    order_touch(txn, order);
}

void order_move(struct txn *txn, struct order *order, enum order_state state,
                enum order_cause cause)
{
    INVARIANT(arrivals[state].from & (1U << order->state));

    move_units(txn, order, state);
    if (order->sale != NULL) {
        usage_update(txn, order, state);
    }
    if (order->state == ORDER_PENDING) {
        trade_close_all(txn, order);
    }
    count(&txn->totals, order->state, -1);
    count(&txn->totals, state, +1);
    order->state = state;
    order_add_step(txn, order, cause);
    txn_emit(txn, arrivals[state].event, order->topic, &order->record);
    order_keep_time(txn, order);
}

static void lapse(struct txn *txn, struct order *order)
{
    if (order->cancelling) {
        order_move(txn, order, ORDER_CANCELLED, CAUSE_CANCELLED);
    } else if (order->state == ORDER_CLOSING) {
        bool had_grace = order->grace_ms > 0 || order->awaits_restore;
        order_move(txn, order, ORDER_EXPIRED, had_grace ? CAUSE_GRACE_ENDED : CAUSE_DEADLINE);
    } else {
        bool must_wait = order->grace_ms > 0 || trade_keeps_stock(order) ||
                         restore_protects(&txn->totals, order);
        order_move(txn, order, must_wait ? ORDER_CLOSING : ORDER_EXPIRED, CAUSE_DEADLINE);
    }
}

void order_keep_time(struct txn *txn, struct order *order)
{
    if (!holds_units(order->state)) {
        return;
    }
    int64_t due_at_ms = order_due_at_ms(order);
    bool is_past = due_at_ms <= txn->now_ms;
    if (is_past && !(order->state == ORDER_CLOSING && restore_protects(&txn->totals, order))) {
        lapse(txn, order);
        return;
    }
    order->awaits_restore = is_past;
    txn_save(txn, &order->record);
    txn_schedule(txn, is_past ? LANE_RESTORED : LANE_ORDERS, due_at_ms, &order->record);
}

static enum lane pruning_lane(const struct order *order)
{
    return order->state == ORDER_PAID ? LANE_PRUNING_PAID : LANE_PRUNING;
}

void order_touch(struct txn *txn, struct order *order)
{
    order->touched_at_ms = txn->now_ms;
    txn_save(txn, &order->record);
    if (!order_state_is_open(order->state)) {
        txn_schedule(txn, pruning_lane(order), txn->now_ms, &order->record);
    }
}

void order_settle(struct txn *txn, struct record *record)
{
    struct order *order = (struct order *)record;

    if (!record->exists || (order->state != ORDER_QUEUED && !is_due(txn, order))) {
        gather_refunds(txn, order);
        return;
    }
    order_gather(txn, order);
    if (!txn_loaded(txn)) {
        return;
    }
    if (order->state == ORDER_QUEUED) {
        queue_review(txn, order);
    } else {
        order_keep_time(txn, order);
    }
}

void order_index(struct txn *txn, const struct order *order, bool present)
{
    if (order->buyer.at == NULL) {
        return;
    }
    struct purchase *purchase =
        txn_record(txn, RECORD_PURCHASE, key_of_number(&txn->arena, order->buyer, order->number));
    if (present) {
        purchase->order_id = order->record.id;
        purchase->sale_id = order->sale_id;
        txn_save(txn, &purchase->record);
    } else {
        txn_delete(txn, &purchase->record);
    }
}

static void gather_money(struct txn *txn, struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        struct payment *payment = &order->payments.at[i];
        payment->trade =
            payment->trade_id.at ? txn_get(txn, RECORD_TRADE, payment->trade_id) : NULL;
        if (payment->transaction_id.at != NULL) {
            payment->transaction = txn_get(txn, RECORD_TRANSACTION, payment->transaction_id);
        }
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        refund_gather_for_deletion(txn, order->refunds.at[i].refund);
    }
}

static bool money_is_settled(const struct order *order)
{
    bool settled = true;

    for (size_t i = 0; i < order->payments.count; i++) {
        settled &=
            order->payments.at[i].trade == NULL || trade_is_finished(order->payments.at[i].trade);
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        settled &= refund_is_finished(order->refunds.at[i].refund);
    }
    return settled;
}

static void delete_money(struct txn *txn, const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment->transaction_id.at != NULL) {
            transaction_remove(txn, payment->transaction,
                               (struct transaction_use){order->record.id, payment->trade_id});
        }
        if (payment->trade != NULL) {
            txn_delete(txn, &payment->trade->record);
        }
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        refund_delete(txn, order->refunds.at[i].refund);
    }
}

void order_prune(struct txn *txn, struct record *record)
{
    struct order *order = (struct order *)record;

    if (!record->exists || order_state_is_open(order->state) ||
        !txn_is_past_retention(txn, order->touched_at_ms)) {
        return;
    }
    if (order->state == ORDER_PAID && order->touched_at_ms + txn->retention.paid_ms > txn->now_ms) {
        /* Format 1 has paid orders in the ordinary lane. */
        if (txn_ready(txn)) {
            txn_schedule(txn, LANE_PRUNING_PAID, order->touched_at_ms, record);
        }
        return;
    }
    order_gather(txn, order);
    struct page *page = sequence_page(txn, SEQUENCE_ORDERS, order->number);
    gather_money(txn, order);
    if (!txn_ready(txn) || !money_is_settled(order)) {
        return; /* The end of a trade or refund touches the order, which brings us back. */
    }
    if (order->state == ORDER_PAID && order->sale != NULL && !order->sale->ended) {
        /* It still counts against its buyer's limit. */
        txn_schedule(txn, LANE_PRUNING, txn->now_ms, record);
        return;
    }
    if (order->sale != NULL) {
        usage_update(txn, order, ORDER_EXPIRED);
        sale_forget_order(txn, order->sale);
    }
    delete_money(txn, order);
    order_index(txn, order, false);
    sequence_remove(txn, page, order->number);
    txn_delete(txn, record);
}
