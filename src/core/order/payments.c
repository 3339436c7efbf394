#include "core/order/payments.h"

#include "base/invariant.h"

bool payment_any_awaited(const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (payment_is_awaited(&order->payments.at[i])) {
            return true;
        }
    }
    return false;
}

int64_t order_amount_paid(const struct order *order)
{
    int64_t sum = 0;

    for (size_t i = 0; i < order->payments.count; i++) {
        /* A payment without an amount is the only one that counts, so the sum is then ABSENT. */
        sum += payment_counts(&order->payments.at[i]) ? order->payments.at[i].amount : 0;
    }
    return sum;
}

int64_t order_amount_due(const struct order *order)
{
    return order->amount == ABSENT ? ABSENT : order->amount - order_amount_paid(order);
}

struct refund *payment_refund(const struct order *order, const struct payment *payment)
{
    for (size_t i = 0; i < order->refunds.count; i++) {
        if (text_equal(order->refunds.at[i].id, payment->refund_id)) {
            return order->refunds.at[i].refund;
        }
    }
    return NULL;
}

static bool may_yet_be_paid(const struct refund *refund)
{
    return refund_is_owed(refund) || (refund->op.is_set && refund->is_accepted);
}

/* Of one payment, or of all if it is NULL. */
static int64_t sum_requested(const struct order *order, const struct payment *payment,
                             bool with_unpaid)
{
    int64_t sum = 0;

    for (size_t i = 0; i < order->refunds.count; i++) {
        const struct refund *refund = order->refunds.at[i].refund;
        if (refund->reason == REFUND_REQUESTED &&
            (payment == NULL || text_equal(refund->transaction_id, payment->transaction_id)) &&
            (refund->state == REFUND_SUCCEEDED || (with_unpaid && may_yet_be_paid(refund)))) {
            sum = MIN(sum + refund->amount, AMOUNT_MAX);
        }
    }
    return sum;
}

int64_t order_amount_refunded(const struct order *order)
{
    return sum_requested(order, NULL, false);
}

int64_t payment_amount_refundable(const struct order *order, const struct payment *payment)
{
    return payment->amount == ABSENT
               ? ABSENT
               : MAX(payment->amount - sum_requested(order, payment, true), 0);
}

int64_t order_amount_refundable(const struct order *order)
{
    int64_t sum = 0;

    for (size_t i = 0; i < order->payments.count && order->state == ORDER_PAID; i++) {
        const struct payment *payment = &order->payments.at[i];
        sum += payment_counts(payment) ? payment_amount_refundable(order, payment) : 0;
    }
    return sum;
}

/* Trades */

struct payment *order_find_trade(const struct order *order, struct text trade_id)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (text_equal(order->payments.at[i].trade_id, trade_id)) {
            return &order->payments.at[i];
        }
    }
    return NULL;
}

struct payment *order_trade_entry(const struct order *order, struct text trade_id)
{
    struct payment *entry = order_find_trade(order, trade_id);

    INVARIANT(entry != NULL);
    return entry;
}

bool payment_is_live(const struct payment *entry)
{
    return payment_is_awaited(entry) && entry->trade->state <= TRADE_OPEN;
}

bool order_awaits_trade(const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (order->payments.at[i].status == PAYMENT_OPEN) {
            return true;
        }
    }
    return false;
}

/* The first op is a query: if the trade is paid already, that is learned without a failed close. */
void order_close_trade(struct txn *txn, struct order *order, struct trade *trade)
{
    INVARIANT(text_equal(trade->order_id, order->record.id));

    struct payment *entry = order_trade_entry(order, trade->record.id);

    if (entry->status == PAYMENT_OPENING) {
        entry->status = PAYMENT_CLOSED; /* Its code was never shown, so it cannot be paid. */
    }
    entry->is_closing = entry->status == PAYMENT_OPEN;
    txn_save(txn, &order->record);
    trade_set_state(txn, trade, TRADE_CLOSING);
    trade_schedule(txn, trade, OP_QUERY, txn->now_ms);
}

void order_close_trades(struct txn *txn, struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment_is_live(payment)) {
            order_close_trade(txn, order, payment->trade);
        }
    }
}

bool order_accepts_payment(const struct order *order)
{
    return order->state == ORDER_PENDING || order->state == ORDER_CLOSING ||
           (order_may_revive(order) && order->late_payment == LATE_PAYMENT_RESERVE);
}

bool order_may_revive(const struct order *order)
{
    return order->state == ORDER_EXPIRED && order_last_step(order)->cause != CAUSE_CANCELLED;
}
