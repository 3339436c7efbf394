/* The stock of one SKU, and the edits that an operator or an ERP makes to it. Orders move units
 * through core/order/hold.h.
 *
 * Invariants:
 * - Every unit on hand is in exactly one count: available, held by an unpaid order, or allotted to
 *   a sale and not held. `on_hand` is their sum, and is not stored.
 * - No count is negative, and `held_in_sales` is at most `held`.
 * - `sold` never falls.
 * - Goods that are untracked have no count of what is available, and no `on_hand`. Their other
 *   counts are exact.
 * - A retired SKU has no units. Its record stays, so that its orders can still be refunded.
 * - An edit changes only `available`, so it cannot take units from an order or a sale. */
#ifndef LAPSE_CORE_STOCK_STOCK_H
#define LAPSE_CORE_STOCK_STOCK_H

#include "core/txn/txn.h"

/* An applied adjustment, kept so that a repeat is recognised. The record's id is the SKU and the
 * caller's id together. */
struct adjustment {
    struct record record;
    struct text id, reason;
    int64_t delta;
    int64_t at_ms;
};

struct stock {
    struct record record;
    struct text name;
    int64_t price;
    struct text currency; /* Absent if the price takes that of each order. */
    bool is_untracked, is_retired;
    int64_t available, held, allotted;
    int64_t held_in_sales; /* The part of `held` that returns to a sale if its hold lapses. */
    int64_t sold;          /* Restocks do not reduce it. */

    struct adjustment *adjustment; /* Set only while the event that it caused is emitted. */
};

extern const struct kind stock_kind, adjustment_kind;

/* Whether callers see it: it exists, and is not retired. */
static inline bool stock_is_listed(const struct stock *stock)
{
    return stock->record.exists && !stock->is_retired;
}

/* Both are ABSENT for untracked goods. */
int64_t stock_on_hand(const struct stock *stock);
int64_t stock_available(const struct stock *stock);

/* OK if `available` covers `quantity`; ALL_HELD if it would once `held` lapsed; else SOLD_OUT. */
enum outcome stock_supply(int64_t quantity, int64_t available, int64_t held);

/* The same for a SKU's units outside any sale, or UNKNOWN_SKU if it is not listed. */
enum outcome stock_can_give(const struct stock *stock, int64_t quantity);

/* Add to what is available, or take from it, unless the SKU has no such count. */
void stock_add_available(struct stock *stock, int64_t quantity);

/* Assert the invariants of the counts, and save the record. Every change of a count ends here. */
void stock_save(struct txn *txn, struct stock *stock);

/* Move units from available to allotted, or back if `quantity` is negative. The caller has checked
 * that they are there. */
void stock_allot(struct txn *txn, struct stock *stock, int64_t quantity);

struct stock_put {
    struct text sku, name, currency;
    int64_t on_hand, expected_on_hand, as_of_sold, price;
    int64_t tracked; /* 0 or 1. */
};

struct stock_adjust {
    struct text sku, id, reason;
    int64_t delta;
};

/* Create a SKU, or set its count, price or name. Absent fields keep their values. BELOW_HELD if the
 * count is less than what is held and allotted. */
enum outcome stock_put(struct txn *txn, const struct stock_put *put, struct verdict *verdict);

/* Add `delta` to what is available, once for each id. A repeat is OK; the same id with other
 * content is ID_CONFLICT. */
enum outcome stock_adjust(struct txn *txn, const struct stock_adjust *adjust,
                          struct verdict *verdict);

/* OK with the SKU, or NOT_FOUND if it is not listed. */
enum outcome stock_read(struct txn *txn, struct text sku, struct verdict *verdict);

/* Take the SKU out of the lists, and drop its count. IN_USE while any unit is held or allotted. A
 * repeat is OK. */
enum outcome stock_retire(struct txn *txn, struct text sku, struct verdict *verdict);

#endif
