/* The workload: a shop's buyers, its backend and its operators. Ids are "k" for a SKU, "s" for a
 * sale, "u" for a buyer, "o" for an order, "d" for a task, "a" for an adjustment, "x" for a
 * transaction at the shop's own gateway and "r" for a refund, each with a number. */
#ifndef LAPSE_SIM_WORKLOAD_H
#define LAPSE_SIM_WORKLOAD_H

#include "sim.h"

/* What the workload asked for an order, whatever the result. */
struct order_intent {
    int64_t units[SKUS];
    int64_t hold_ms, grace_ms;
    bool lacks_price; /* It has no amount, and only some of its items have a price. */
    bool cancelled, cancelled_at_once;
};

void workload_start(struct sim *sim);

const struct order_intent *workload_intent(const struct sim *sim, struct text order_id);

#endif
