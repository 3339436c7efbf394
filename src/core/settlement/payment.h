/* Money that arrives for an order. Each transaction is judged once, and for good: it pays the order
 * or it becomes a refund, never both and never neither. */
#ifndef LAPSE_CORE_SETTLEMENT_PAYMENT_H
#define LAPSE_CORE_SETTLEMENT_PAYMENT_H

#include "core/settlement/refunding.h"

struct payment_report {
    struct text order_id, transaction_id;
    int64_t amount;
};

enum outcome payment_report(struct txn *txn, const struct payment_report *report,
                            struct verdict *verdict);

/* Ask for all that receiving a transaction can touch. `order` is gathered, or NULL. */
struct transaction *payment_gather(struct txn *txn, struct order *order,
                                   struct text transaction_id);

/* Whether the money pays the order; if not, why it has to go back. */
bool payment_can_honour(const struct order *order, const struct payment *payment,
                        enum refund_reason *reason);

/* Act on the verdict for a payment that is among the order's. Returns the refund, if it became one.
 */
struct refund *payment_record(struct txn *txn, struct order *order, struct payment *payment,
                              struct transaction *transaction, bool honoured,
                              enum refund_reason reason);

/* If the shop has reported this verified money with a wrong amount, and nothing else records it:
 * the refund that the report became. Otherwise NULL. */
struct refund *payment_misreport(const struct order *order, const struct payment *verified);

#endif
