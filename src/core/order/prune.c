#include "core/order/prune.h"

#include "core/order/lifecycle.h"
#include "core/order/order_index.h"
#include "core/order/payments.h"
#include "core/order/usage.h"
#include "core/payment/transaction.h"
#include "core/sale/sale.h"
#include "core/txn/sequence.h"

static void gather_money(struct txn *txn, struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        struct payment *payment = &order->payments.at[i];
        payment->trade = payment->trade_id.at ? txn_get(txn, &trade_kind, payment->trade_id) : NULL;
        if (payment->transaction_id.at != NULL) {
            payment->transaction = txn_get(txn, &transaction_kind, payment->transaction_id);
        }
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        refund_gather_for_deletion(txn, order->refunds.at[i].refund);
    }
}

static bool money_is_finished(const struct order *order)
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
                               (struct transaction_use){.order_id = order->record.id,
                                                        .trade_id = payment->trade_id});
        }
        if (payment->trade != NULL) {
            txn_delete(txn, &payment->trade->record);
        }
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        refund_delete(txn, order->refunds.at[i].refund);
    }
}

static bool has_sale_going_on(const struct order *order)
{
    for (size_t i = 0; i < order->sales.count; i++) {
        if (!order->sales.at[i].sale->ended) {
            return true;
        }
    }
    return false;
}

void order_prune(struct txn *txn, struct record *record)
{
    struct order *order = (struct order *)record;

    if (!record->exists || order_state_is_open(order->state) ||
        !txn_is_past_retention(txn, order->touched_at_ms)) {
        return;
    }
    if (order->state == ORDER_PAID && order->touched_at_ms + txn->retention.paid_ms > txn->now_ms) {
        /* Format 1 put paid orders in the ordinary pruning lane: move the deadline. */
        if (txn_ready(txn)) {
            txn_schedule(txn, LANE_PRUNING_PAID, order->touched_at_ms, record);
        }
        return;
    }
    order_gather(txn, order);
    struct page *page = sequence_page(txn, SEQUENCE_ORDERS, order->number);
    struct order *next_in_run = order_next_in_run(txn, order, page);
    gather_money(txn, order);
    if (!txn_ready(txn) || !money_is_finished(order)) {
        return; /* When a trade or refund finishes, order_touch() sets a new deadline. */
    }
    if (order->state == ORDER_PAID && has_sale_going_on(order)) {
        /* It still counts against its buyer's limit. */
        txn_schedule(txn, LANE_PRUNING, txn->now_ms, record);
        return;
    }
    usage_move(txn, order, order->state, ORDER_DRAFT);
    for (size_t i = 0; i < order->sales.count; i++) {
        sale_remove_order(txn, order->sales.at[i].sale);
    }
    if (next_in_run != NULL) {
        order_pass_run(txn, order, next_in_run);
    }
    delete_money(txn, order);
    sequence_remove(txn, page, order->number);
    txn_delete(txn, record);
}
