/* What one buyer has in one sale, to hold against the sale's limits: the units that are queued,
 * held or paid for, and the orders that are still unpaid. It exists only while there are some, so
 * a buyer who was refused, or whose order lapsed, leaves nothing behind. */
#ifndef LAPSE_CORE_ORDER_USAGE_H
#define LAPSE_CORE_ORDER_USAGE_H

#include "core/order/order.h"
#include "core/txn/outcome.h"

struct sku_usage {
    struct text sku;
    int64_t units;
    struct text paid_order_id; /* The latest, to name in a refusal. */
    struct text unknown;
};

struct open_order {
    struct text id, unknown;

    struct order *order; /* Gathered, by usage_settle_others(). */
};

struct buyer_usage {
    struct record record;
    VECTOR_OF(struct sku_usage) shares;
    VECTOR_OF(struct open_order) open_orders;
};

extern const struct kind usage_kind;

struct buyer_usage *usage_get(struct txn *txn, struct text buyer, struct text sale_id);

/* If the buyer's other orders stand in the way of a gathered order, settle them: one that is
 * overdue must not block the buyer, however far behind the deadlines are. */
void usage_settle_others(struct txn *txn, const struct order *order);

/* Whether the buyer may add this order, after usage_settle_others(). */
enum outcome usage_check(const struct order *order, struct verdict *verdict);

/* The order is about to move from its present state to `state`. */
void usage_update(struct txn *txn, const struct order *order, enum order_state state);

#endif
