#include "core/order/restore.h"

#include "base/clock.h"

bool restore_begin_grace(struct totals *totals)
{
    if (totals->orders_queued + totals->orders_pending + totals->orders_closing == 0) {
        return false;
    }
    totals->restored_orders = totals->orders_made;
    totals->restore_ends_at_ms = NEVER;
    return true;
}

bool restore_end_grace(struct totals *totals)
{
    bool was_in_grace = restore_in_grace(totals);

    totals->restored_orders = totals->restore_ends_at_ms = 0;
    return was_in_grace;
}

bool restore_advance(struct txn *txn, int64_t grace_ms)
{
    struct totals *totals = &txn->totals;
    bool starts = totals->restore_ends_at_ms == NEVER;

    if (starts) {
        totals->restore_ends_at_ms = txn->now_ms + grace_ms;
    }
    return totals->restore_ends_at_ms <= txn->now_ms ? restore_end_grace(totals) : starts;
}
