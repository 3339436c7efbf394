/* The index from a transaction id to the money that came under it. An id that the shop reports is
 * tied to one order. A provider's verified money is always recorded, so its id may be one that the
 * shop, or another provider, has used before. */
#ifndef LAPSE_CORE_PAYMENT_TRANSACTION_H
#define LAPSE_CORE_PAYMENT_TRANSACTION_H

#include "core/txn/txn.h"

/* One sum of money. */
struct transaction_use {
    struct text order_id; /* Absent for money that came for a trade which is not known. */
    struct text trade_id; /* Absent if the shop reported it, and in format 1. */
    struct text unknown;
};

struct transaction {
    struct record record;
    VECTOR_OF(struct transaction_use) uses; /* Never empty. */
};

extern const struct kind transaction_kind;

/* Whether this money is recorded. What the shop reported for the same order is the same money. */
bool transaction_has(const struct transaction *transaction, struct transaction_use use);

void transaction_add(struct txn *txn, struct transaction *transaction, struct transaction_use use);

/* Take out one use by this order or, without an order, this trade's. The record goes with its last.
 */
void transaction_remove(struct txn *txn, struct transaction *transaction,
                        struct transaction_use use);

#endif
