/* Recording a payment for an order, whether the shop or a provider reports it.
 *
 * Invariants:
 * - Each recorded payment either pays the order or becomes a refund, never both.
 * - That decision is final: a repeat of the report gets the same answer.
 * - A payment pays an order only with the order's currency and, if it has one, its exact amount. */
#ifndef LAPSE_CORE_SETTLEMENT_PAYMENT_H
#define LAPSE_CORE_SETTLEMENT_PAYMENT_H

#include "core/settlement/refunding.h"

struct payment_report {
    struct text order_id, transaction_id;
    int64_t amount;
};

/* The shop reports a payment from its own gateway. OK if it paid the order, and REFUND_DUE if it
 * was recorded as a refund. Any other outcome records nothing. */
enum outcome payment_report(struct txn *txn, const struct payment_report *report,
                            struct verdict *verdict);

/* Ask for every record that recording a payment can touch. `order` is gathered, or NULL. */
struct transaction *payment_gather(struct txn *txn, struct order *order,
                                   struct text transaction_id);

/* Whether the payment can pay the gathered order. If not, `reason` is set to why it must be
 * refunded. */
bool payment_can_honour(const struct order *order, const struct payment *payment,
                        enum refund_reason *reason);

/* Apply the decision of payment_can_honour() to a received payment that is already among the
 * order's. Returns the refund that it became, or NULL if it paid the order. */
struct refund *payment_record(struct txn *txn, struct order *order, struct payment *payment,
                              struct transaction *transaction, bool honoured,
                              enum refund_reason reason);

/* If the only record of this verified payment is a report by the shop with another amount, the
 * refund that the report became. Otherwise NULL. */
struct refund *payment_misreport(const struct order *order, const struct payment *verified);

#endif
