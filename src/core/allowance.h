/* What one buyer has in one sale, to hold against the sale's limits: the units that are queued,
 * held or paid for, and the orders that are still unpaid. It exists only while there are some, so
 * a buyer who was refused, or whose order lapsed, leaves nothing behind. */
#ifndef LAPSE_CORE_ALLOWANCE_H
#define LAPSE_CORE_ALLOWANCE_H

#include "core/order.h"
#include "core/outcome.h"

struct share {
    struct text sku;
    int64_t units;
    struct text paid_order_id; /* The latest, to name in a refusal. */
};

struct open_order {
    struct text id;

    struct order *order; /* Gathered, by allowance_settle_others(). */
};

struct allowance {
    struct record record;
    VECTOR_OF(struct share) shares;
    VECTOR_OF(struct open_order) open_orders;
};

struct allowance *allowance_get(struct ledger *ledger, struct text buyer, struct text sale_id);

/* If the buyer's other orders stand in the way of a gathered order, settle them: one that is
 * overdue must not block the buyer, however far behind the deadlines are. */
void allowance_settle_others(struct ledger *ledger, const struct order *order);

/* Whether the buyer may add this order, after allowance_settle_others(). */
enum outcome allowance_check(const struct order *order, struct verdict *verdict);

/* The order is about to move from its present state to `state`. */
void allowance_follow(struct ledger *ledger, const struct order *order, enum order_state state);

#endif
