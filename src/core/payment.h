/* Money that arrives for an order. Each transaction is judged once, and for good: it pays the order
 * or it becomes a refund, never both and never neither. */
#ifndef LAPSE_CORE_PAYMENT_H
#define LAPSE_CORE_PAYMENT_H

#include "core/order.h"
#include "core/outcome.h"

/* Ties a transaction id to the one order that it was reported for. */
struct transaction {
    struct record record;
    struct text order_id;
};

struct payment_report {
    struct text order_id, transaction_id;
    int64_t amount;
};

enum outcome payment_report(struct ledger *ledger, const struct payment_report *report,
                            struct verdict *verdict);

/* The payment that paid the order, or NULL. */
const struct payment *payment_that_paid(const struct order *order);

/* The refund that a gathered order's payment became, or NULL if it paid the order. */
const struct refund *payment_refund(const struct order *order, const struct payment *payment);

#endif
