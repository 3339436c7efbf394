/* The grace after a restore. Any order that was open in the backup may have been paid since, so
 * none of them expires until the shop has had time to report its payments again. One that falls due
 * meanwhile is closing: it keeps its stock, and can be paid.
 *
 * The grace covers the orders numbered below `restored_orders`, which is 0 if there is none. It
 * runs from the first batch after the restore; until then `restore_ends_at_ms` is NEVER. */
#ifndef LAPSE_CORE_ORDER_RESTORE_H
#define LAPSE_CORE_ORDER_RESTORE_H

#include "core/order/order.h"

static inline bool restore_in_grace(const struct totals *totals)
{
    return totals->restored_orders > 0;
}

static inline bool restore_protects(const struct totals *totals, const struct order *order)
{
    return order->number < totals->restored_orders && !order->cancelling;
}

/* Each of these returns whether it changed the totals. */
bool restore_begin_grace(struct totals *totals);
bool restore_end_grace(struct totals *totals);

/* Start or end the grace if its time has come. */
bool restore_keep_time(struct txn *txn, int64_t grace_ms);

#endif
