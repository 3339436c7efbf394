/* The grace period after a restore. An order that was open in the backup may have been paid since,
 * so none expires until the shop has had time to report its payments again. One that falls due
 * meanwhile is closing: it keeps its stock, and can be paid.
 *
 * Invariants:
 * - The grace covers the orders numbered below `restored_orders`, which is 0 if there is no grace.
 * - It is timed from the first batch after the restore. Until then `restore_ends_at_ms` is
 *   NEVER. */
#ifndef LAPSE_CORE_ORDER_RESTORE_H
#define LAPSE_CORE_ORDER_RESTORE_H

#include "core/order/order.h"

static inline bool restore_in_grace(const struct totals *totals)
{
    return totals->restored_orders > 0;
}

/* Whether the grace keeps this order from expiring. It does not delay a cancellation. */
static inline bool restore_protects(const struct totals *totals, const struct order *order)
{
    return order->number < totals->restored_orders && !order->cancelling;
}

/* Cover every order made so far, if any is open. Returns whether the totals changed. */
bool restore_begin_grace(struct totals *totals);

/* Returns whether there was a grace to end. */
bool restore_end_grace(struct totals *totals);

/* Start timing the grace, or end it if its time is up. Returns whether the totals changed. */
bool restore_advance(struct txn *txn, int64_t grace_ms);

#endif
