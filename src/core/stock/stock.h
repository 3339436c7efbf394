/* The units of one SKU, and the edits that an operator or an ERP makes to them.
 *
 * Every unit on hand is in exactly one of three places: available, held by an unpaid order, or
 * allotted to a sale and not held. `on_hand` is their sum and is not stored, so it cannot disagree.
 * Orders move units through hold.h. */
#ifndef LAPSE_CORE_STOCK_STOCK_H
#define LAPSE_CORE_STOCK_STOCK_H

#include "core/txn/outcome.h"
#include "core/txn/txn.h"

/* Kept so that its id is applied once. Its id is the SKU's and the caller's together. */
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
    int64_t available, held, allotted;
    int64_t held_in_sales; /* The part of `held` that would lapse into a sale, not to us. */
    int64_t sold;          /* Never falls. */

    struct adjustment *adjustment; /* Set only as the cause of the event being emitted. */
};

extern const struct kind stock_kind, adjustment_kind;

static inline int64_t stock_on_hand(const struct stock *stock)
{
    return stock->available + stock->held + stock->allotted;
}

/* Whether `quantity` can be had from `available` now, only if `held` lapses, or not at all. */
enum outcome stock_supply(int64_t quantity, int64_t available, int64_t held);

/* The same for a SKU's own units, outside any sale. */
enum outcome stock_can_give(const struct stock *stock, int64_t quantity);

/* Move units from available to allotted, or back if `quantity` is negative. */
void stock_allot(struct txn *txn, struct stock *stock, int64_t quantity);

struct stock_put {
    struct text sku, name;
    int64_t on_hand, expected_on_hand, as_of_sold, price;
};

struct stock_adjust {
    struct text sku, id, reason;
    int64_t delta;
};

enum outcome stock_put(struct txn *txn, const struct stock_put *put, struct verdict *verdict);
enum outcome stock_adjust(struct txn *txn, const struct stock_adjust *adjust,
                          struct verdict *verdict);

#endif
