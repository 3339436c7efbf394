/* The line for a sale's item while all its units are held: first come, first served.
 *
 * A change that could move a queue only notifies it. The txn is then not ready until whoever runs
 * the rules has called queue_serve(), so a freed unit goes to the next in line in the same commit,
 * before any newcomer is heard. A queue too long for one batch goes on in the next. */
#ifndef LAPSE_CORE_ORDER_QUEUE_H
#define LAPSE_CORE_ORDER_QUEUE_H

#include "core/order/order.h"
#include "core/sale/sale.h"

/* How many tickets one batch looks at. */
#define QUEUE_STEPS_MAX 4096

/* For a gathered order that is queued, or a draft that might be. */
void queue_gather(struct txn *txn, const struct order *order);
bool queue_has_room(const struct order *order);

/* For order_move() alone. */
void queue_join(struct txn *txn, struct order *order);
void queue_leave(struct txn *txn, struct order *order);

/* Fail a gathered, queued order if it can no longer be served; else update its position. */
void queue_review(struct txn *txn, struct order *order);

/* The rule that moves every notified queue. It is done when the txn is ready. */
void queue_serve(struct txn *txn);

#endif
