/* A delivery worker is the worker of one configured subscription. On a thread of its own, so that a
 * slow target delays nothing else, it leases events as a pull worker would, hands them to the
 * target within the rate and concurrency limits, and reports what became of each. While the target
 * is down it backs off and probes with one event, and the backlog waits in the log. */
#ifndef LAPSE_DELIVERY_WORKER_H
#define LAPSE_DELIVERY_WORKER_H

#include "delivery/plan.h"
#include "engine/engine.h"

struct delivery_worker;

/* The subscription must exist, and the plan outlive the delivery worker. NULL on failure. */
struct delivery_worker *delivery_worker_start(struct engine *engine, const struct plan *plan,
                                              struct error *error);

/* Ask it to finish what is in flight and hand back the rest. Does not wait. */
void delivery_worker_stop(struct delivery_worker *worker);

/* Wait for it to have stopped. */
void delivery_worker_free(struct delivery_worker *worker);

#endif
