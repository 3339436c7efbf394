/* Recording a payment for an order, whether the shop or a provider reports it.
 *
 * Invariants:
 * - Each recorded payment either counts towards the order's amount or becomes a refund, never both.
 * - That decision is final, and a repeat of the report gets the same answer. The one exception is a
 *   part, which becomes a refund if its order lapses.
 * - A payment counts only in the order's currency, and only if it is exactly what is due or is a
 *   part of that. */
#ifndef LAPSE_CORE_SETTLEMENT_PAYMENT_H
#define LAPSE_CORE_SETTLEMENT_PAYMENT_H

#include "core/order/refunding.h"

struct payment_report {
    struct text order_id, transaction_id, currency;
    int64_t amount, paid_at_ms;
    bool is_part;
};

/* The shop reports a payment from its own gateway. OK if it counts, and REFUND_DUE if it was
 * recorded as a refund. Any other outcome records nothing. */
enum outcome payment_report(struct txn *txn, const struct payment_report *report,
                            struct verdict *verdict);

/* Its steps, for a report that covers several orders: the payment that a report stands for; whether
 * that can be recorded; and the order's record of a transaction, or NULL. */
struct payment payment_of_report(const struct txn *txn, const struct order *order,
                                 const struct payment_report *report);
enum outcome payment_check_room(const struct txn *txn, const struct order *order,
                                const struct payment *payment, struct verdict *verdict);
const struct payment *payment_find(const struct order *order, struct text transaction_id);

/* Ask for every record that recording a payment can touch. `order` is gathered, or NULL. */
struct transaction *payment_gather(struct txn *txn, struct order *order,
                                   struct text transaction_id);

/* Record a received payment for a gathered order: in the entry of its trade, if that has had no
 * money yet. It becomes a refund if it cannot count, or if it `must_go_back`. Returns that refund,
 * or else NULL. */
struct refund *payment_record(struct txn *txn, struct order *order, struct payment payment,
                              struct transaction *transaction, bool must_go_back);

/* If the only record of this verified payment is a report by the shop with another amount, the
 * refund that the report became. Otherwise NULL. */
struct refund *payment_misreport(const struct order *order, const struct payment *verified);

#endif
