/* The payments that were recorded under one transaction id, which is how a repeat is recognised. An
 * id that the shop reports is tied to the orders of that report. A payment that a provider has
 * verified is always recorded, so its id may be one that the shop or another provider has used
 * already.
 *
 * Invariants:
 * - There is one use for each received payment of an order, and for each refund without an order.
 * - A stored record has at least one use. */
#ifndef LAPSE_CORE_PAYMENT_TRANSACTION_H
#define LAPSE_CORE_PAYMENT_TRANSACTION_H

#include "core/txn/txn.h"

/* One recorded payment. */
struct transaction_use {
    struct text order_id; /* Absent for a payment of an unknown trade. */
    struct text trade_id; /* Absent if the shop reported it, and in format 1. */
    struct text unknown;
};

struct transaction {
    struct record record;
    VECTOR_OF(struct transaction_use) uses;
};

extern const struct kind transaction_kind;

/* Whether this payment is recorded. One that the shop reported for the same order counts as the
 * same. */
bool transaction_has(const struct transaction *transaction, struct transaction_use use);

/* The record must be loaded, and need not exist. */
void transaction_add(struct txn *txn, struct transaction *transaction, struct transaction_use use);

/* Remove one use by this order or, without an order, by this trade. Removing the last deletes the
 * record, which must be loaded. */
void transaction_remove(struct txn *txn, struct transaction *transaction,
                        struct transaction_use use);

#endif
