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

struct delivery_worker;

/* `config` is borrowed, and its subscription must exist. NULL on failure. */
struct delivery_worker *delivery_worker_start(struct engine *engine,
                                              const struct delivery_config *config,
                                              struct error *error);

/* Tell it to stop, so that several can finish at the same time. */
void delivery_worker_interrupt(struct delivery_worker *worker);

/* Let it finish what is in flight and release its other leases, and free it. Call it before the
 * engine closes. */
void delivery_worker_stop(struct delivery_worker *worker);

#endif
