/* A provider worker runs one provider's ops for all namespaces, on its own thread, so that a slow
 * provider delays only its own trades. A buyer waits while a trade is opened, so those ops have
 * their own share of connections and no rate limit. The others run in order of urgency, within the
 * provider's rates. */
#ifndef LAPSE_PAYMENT_WORKER_H
#define LAPSE_PAYMENT_WORKER_H

#include "engine/engine.h"
#include "payment/provider.h"

struct provider_worker;

/* `provider` is borrowed. NULL on failure. */
struct provider_worker *provider_worker_start(struct engine *engine, size_t space_count,
                                              struct provider *provider, struct error *error);

/* Wait for the thread, and free the worker. Calls in flight are dropped, and made again when their
 * leases end. */
void provider_worker_stop(struct provider_worker *worker);

#endif
