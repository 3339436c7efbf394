#include "core/settlement/payment.h"

#include "base/invariant.h"
#include "core/order/checkout.h"
#include "core/order/lifecycle.h"
#include "core/order/restore.h"
#include "core/order/usage.h"

struct refund *payment_misreport(const struct order *order, const struct payment *verified)
{
    struct refund *refund = NULL;

    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (!text_equal(payment->transaction_id, verified->transaction_id)) {
            continue;
        }
        if (payment->provider.at != NULL || payment->amount == verified->amount) {
            return NULL;
        }
        refund = payment_refund(order, payment);
    }
    return refund;
}

static enum outcome answer_repeat(const struct order *order, const struct transaction *transaction,
                                  const struct payment_report *report, struct verdict *verdict)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (!text_equal(payment->transaction_id, report->transaction_id)) {
            continue;
        }
        verdict->refund = payment_refund(order, payment);
        if (verdict->refund != NULL) {
            return OUTCOME_REFUND_DUE;
        }
        bool differs = report->amount != ABSENT && payment->amount != ABSENT &&
                       report->amount != payment->amount;
        return differs ? OUTCOME_ID_CONFLICT : OUTCOME_OK;
    }
    verdict->order = transaction->uses.at[0].order_id;
    verdict->advice = "This transaction was reported for another order, named here.";
    return OUTCOME_ID_CONFLICT;
}

struct transaction *payment_gather(struct txn *txn, struct order *order, struct text transaction_id)
{
    refund_gather_for_creation(txn);
    if (order != NULL && order_may_revive(order)) {
        usage_settle_others(txn, order);
    }
    return txn_get(txn, &transaction_kind, transaction_id);
}

bool payment_can_honour(const struct order *order, const struct payment *payment,
                        enum refund_reason *reason)
{
    struct text currency = text_or(order->currency, TEXT(CURRENCY_DEFAULT));
    struct verdict unused;

    if (order->state == ORDER_PAID) {
        *reason = REFUND_SECOND_PAYMENT;
    } else if (!order_accepts_payment(order) ||
               (order_may_revive(order) && checkout_admits(order, &unused) != OUTCOME_OK)) {
        *reason = REFUND_LATE;
    } else if (number_or(order->amount, payment->amount) != payment->amount ||
               !text_equal(text_or(payment->currency, currency), currency)) {
        *reason = REFUND_AMOUNT_MISMATCH;
    } else {
        return true;
    }
    return false;
}

struct refund *payment_record(struct txn *txn, struct order *order, struct payment *payment,
                              struct transaction *transaction, bool honoured,
                              enum refund_reason reason)
{
    INVARIANT(payment->status == PAYMENT_RECEIVED && payment->refund_id.at == NULL);

    transaction_add(
        txn, transaction,
        (struct transaction_use){.order_id = order->record.id, .trade_id = payment->trade_id});
    if (!honoured) {
        return refund_payment(txn, order, payment, reason);
    }
    INVARIANT(payment_that_paid(order) == payment);
    INVARIANT(order->amount == ABSENT || order->amount == payment->amount);
    order_move(txn, order, ORDER_PAID,
               order->state == ORDER_EXPIRED ? CAUSE_LATE_PAYMENT : CAUSE_PAYMENT);
    return NULL;
}

enum outcome payment_report(struct txn *txn, const struct payment_report *report,
                            struct verdict *verdict)
{
    struct order *order = order_open(txn, report->order_id);
    struct transaction *transaction = payment_gather(txn, order, report->transaction_id);
    enum outcome outcome = record_found(txn, &order->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (transaction->record.exists) {
        verdict->order = order->record.id;
        return answer_repeat(order, transaction, report, verdict);
    }
    if (order->state == ORDER_QUEUED && restore_protects(&txn->totals, order)) {
        verdict->advice = "Nothing was recorded: the restore has put the order back in its queue. "
                          "Report the payment again once the order has left that.";
        return OUTCOME_NOT_PENDING;
    }
    struct payment received = {
        .status = PAYMENT_RECEIVED,
        .transaction_id = report->transaction_id,
        .amount = number_or(report->amount, order->amount),
        .at_ms = txn->now_ms,
    };
    enum refund_reason reason = REFUND_LATE;
    bool honoured = payment_can_honour(order, &received, &reason);
    if (!honoured && order->payments.count >= ORDER_PAYMENTS_MAX) {
        return OUTCOME_ORDER_FULL;
    }
    struct payment *payment = ARENA_PUSH(&txn->arena, order->payments);
    *payment = received;
    verdict->order = order->record.id;
    verdict->refund = payment_record(txn, order, payment, transaction, honoured, reason);
    return honoured ? OUTCOME_OK : OUTCOME_REFUND_DUE;
}
