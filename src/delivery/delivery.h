/* The configured subscriptions, as a whole. */
#ifndef LAPSE_DELIVERY_DELIVERY_H
#define LAPSE_DELIVERY_DELIVERY_H

#include "delivery/courier.h"

struct couriers {
    struct courier **at;
    size_t count;
};

struct declaration {
    size_t space;
    const struct plan *plans; /* Of all namespaces. */
    size_t count;
};

/* A namespace's `opening`, given its declaration: bring the stored subscriptions in line with the
 * plans before anything else happens, so that a new one misses nothing. */
enum outcome delivery_declare(struct batch *batch, void *context);

/* Start a courier for each plan. Whatever the result, call delivery_stop() before the engine
 * closes. */
bool delivery_start(struct couriers *couriers, struct engine *engine, const struct plan *plans,
                    size_t plan_count, struct error *error);

void delivery_stop(struct couriers *couriers);

#endif
