/* A delivery worker serves one configured subscription, on its own thread so that a slow target
 * delays nothing else. It leases events as a pull client would, sends them within the rate and
 * concurrency limits, and reports each result. While the target is down it backs off and probes
 * with one event at a time, and the backlog stays in the log.
 *
 * Invariants:
 * - An event is sent only after its lease is committed. If its result is lost, the lease ends and
 *   it is sent again.
 * - A worker has at most one pull job and one report job in the engine. */
#ifndef LAPSE_DELIVERY_WORKER_H
#define LAPSE_DELIVERY_WORKER_H

#include "delivery/config.h"
#include "engine/engine.h"

struct delivery_workers {
    struct delivery_worker **at;
    size_t count;
};

/* Start a worker for each of `configs`, which are borrowed and whose subscriptions must exist.
 * Whatever the result, call delivery_stop() before the engine closes. */
bool delivery_start(struct delivery_workers *workers, struct engine *engine,
                    const struct delivery_config *configs, size_t count, struct error *error);

/* Let each worker finish what is in flight and release its other leases, and wait for them all. */
void delivery_stop(struct delivery_workers *workers);

#endif
