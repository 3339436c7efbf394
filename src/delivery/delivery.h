/* The configured subscriptions, as a whole. */
#ifndef LAPSE_DELIVERY_DELIVERY_H
#define LAPSE_DELIVERY_DELIVERY_H

#include "delivery/worker.h"

struct delivery_workers {
    struct delivery_worker **at;
    size_t count;
};

/* Start a delivery worker for each plan. Whatever the result, call delivery_stop() before the
 * engine closes. */
bool delivery_start(struct delivery_workers *workers, struct engine *engine,
                    const struct plan *plans, size_t plan_count, struct error *error);

void delivery_stop(struct delivery_workers *workers);

#endif
