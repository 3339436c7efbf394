/* The configured subscriptions, as a whole. */
#ifndef LAPSE_DELIVERY_DELIVERY_H
#define LAPSE_DELIVERY_DELIVERY_H

#include "delivery/courier.h"

struct couriers {
    struct courier **at;
    size_t count;
};

/* Start a courier for each plan. Whatever the result, call delivery_stop() before the engine
 * closes. */
bool delivery_start(struct couriers *couriers, struct engine *engine, const struct plan *plans,
                    size_t plan_count, struct error *error);

void delivery_stop(struct couriers *couriers);

#endif
