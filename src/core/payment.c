#include "core/payment.h"

#include "core/allowance.h"
#include "core/checkout.h"
#include "core/kinds.h"
#include "core/limits.h"
#include "core/refund.h"

const struct payment *payment_that_paid(const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (order->payments.at[i].refund_id.at == NULL) {
            return &order->payments.at[i];
        }
    }
    return NULL;
}

const struct refund *payment_refund(const struct order *order, const struct payment *payment)
{
    for (size_t i = 0; i < order->refunds.count; i++) {
        if (text_equal(order->refunds.at[i].id, payment->refund_id)) {
            return order->refunds.at[i].refund;
        }
    }
    return NULL;
}

static enum outcome repeat_verdict(const struct order *order, const struct payment_report *report,
                                   struct verdict *verdict)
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
    verdict->advice = "This transaction was reported for another order, named here.";
    return OUTCOME_ID_CONFLICT;
}

static bool may_revive(const struct order *order)
{
    return order->state == ORDER_EXPIRED && order->late_payment == LATE_PAYMENT_RESERVE;
}

/* Whether `amount` pays the order; if not, why it has to go back. */
static bool can_honour(const struct order *order, int64_t amount, enum refund_reason *reason)
{
    struct verdict unused;

    if (order->state == ORDER_PAID) {
        *reason = REFUND_SECOND_PAYMENT;
    } else if (order->state != ORDER_PENDING && order->state != ORDER_CLOSING &&
               !(may_revive(order) && checkout_admits(order, &unused) == OUTCOME_OK)) {
        *reason = REFUND_LATE;
    } else if (order->amount != ABSENT && amount != order->amount) {
        *reason = REFUND_AMOUNT_MISMATCH;
    } else {
        return true;
    }
    return false;
}

enum outcome payment_report(struct ledger *ledger, const struct payment_report *report,
                            struct verdict *verdict)
{
    struct order *order = order_open(ledger, report->order_id);
    struct transaction *transaction =
        ledger_get(ledger, RECORD_TRANSACTION, report->transaction_id);
    refund_gather_for_creation(ledger);
    if (may_revive(order)) {
        allowance_settle_others(ledger, order);
    }
    enum outcome outcome = record_found(ledger, &order->record, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (transaction->record.exists) {
        verdict->order = transaction->order_id;
        return repeat_verdict(order, report, verdict);
    }
    int64_t amount = number_or(report->amount, order->amount);
    enum refund_reason reason = REFUND_LATE;
    bool honoured = can_honour(order, amount, &reason);
    if (!honoured && order->payments.count >= ORDER_PAYMENTS_MAX) {
        return OUTCOME_ORDER_FULL;
    }

    transaction->order_id = order->record.id;
    ledger_save(ledger, &transaction->record);
    struct payment *payment = ARENA_PUSH(&ledger->arena, order->payments);
    *payment = (struct payment){report->transaction_id, amount, ledger->now_ms, TEXT_ABSENT};
    if (!honoured) {
        verdict->order = order->record.id;
        verdict->refund = refund_payment(ledger, order, payment, reason);
        return OUTCOME_REFUND_DUE;
    }
    order_move(ledger, order, ORDER_PAID,
               order->state == ORDER_EXPIRED ? CAUSE_LATE_PAYMENT : CAUSE_PAYMENT);
    return OUTCOME_OK;
}
