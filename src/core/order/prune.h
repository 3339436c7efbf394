/* Deleting a finished order once it is past retention, with its trades, refunds and transactions.
 */
#ifndef LAPSE_CORE_ORDER_PRUNE_H
#define LAPSE_CORE_ORDER_PRUNE_H

#include "core/order/order.h"

/* The kind's `prune`. */
void order_prune(struct txn *txn, struct record *record);

#endif
