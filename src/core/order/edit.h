/* The shop's request to change a pending order's items, charges, amount or data.
 *
 * Invariants:
 * - An edit applies whole or not at all, and only to the version that it names.
 * - Only what it adds has to be available, and within a sale's limits. The units that the order
 *   keeps are never open to another.
 * - It never lengthens the time to pay, and never takes the amount below what has been paid.
 * - A repeat of any edit that was applied is OK, and changes nothing. */
#ifndef LAPSE_CORE_ORDER_EDIT_H
#define LAPSE_CORE_ORDER_EDIT_H

#include "core/order/order.h"

struct order_edit {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text id, data, reason;
    int64_t expected_version, amount;

    /* Each replaces the order's, unless its `at` is NULL. */
    line_vector lines;
    charge_vector charges;
};

enum outcome order_edit(struct txn *txn, const struct order_edit *edit, struct verdict *verdict);

#endif
