/* An order's life. Every change of state goes through order_move(), which also moves the units, the
 * buyer's usage and the queue, and emits the event: there is no other place where those could fall
 * out of step. */
#ifndef LAPSE_CORE_ORDER_LIFECYCLE_H
#define LAPSE_CORE_ORDER_LIFECYCLE_H

#include "core/order/order.h"

/* Ask for all that a change of state can touch. Harmless on an order that does not exist. */
void order_gather(struct txn *txn, struct order *order);

/* Ask for an order, settle it, and gather it for a change. */
struct order *order_open(struct txn *txn, struct text id);

/* The order must be gathered, the move allowed, and any units that it takes checked for. */
void order_move(struct txn *txn, struct order *order, enum order_state state,
                enum order_cause cause);

/* Add to the history. Only a cancellation of a closing or expired order can be other than a move.
 */
void order_add_step(struct txn *txn, struct order *order, enum order_cause cause);

/* When a pending or closing order next moves by itself, unless a restore protects it. */
int64_t order_due_at_ms(const struct order *order);

/* Make the move of a gathered order that is due now, or else set its next deadline. */
void order_keep_time(struct txn *txn, struct order *order);

/* Note a change other than of state, which restarts a finished order's retention. */
void order_touch(struct txn *txn, struct order *order);

void order_settle(struct txn *txn, struct record *record);

#endif
