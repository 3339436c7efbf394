/* Deleting a closed order once it is past retention, with its trades, refunds and transactions.
 *
 * Invariants:
 * - An order is kept while any of its trades or refunds is unfinished.
 * - A paid order is kept for `paid_ms`, and until its sales have ended. */
#ifndef LAPSE_CORE_ORDER_PRUNE_H
#define LAPSE_CORE_ORDER_PRUNE_H

#include "core/order/order.h"

/* The `prune` rule of order_kind. */
void order_prune(struct txn *txn, struct record *record);

#endif
