/* A provider worker runs one provider's ops, for all namespaces, on a thread of its own: a slow
 * provider delays nothing but its own trades. Opening a trade, for which a buyer waits, has its own
 * share of connections and no rate limit. The other ops go by urgency, within the provider's rates.
 */
#ifndef LAPSE_PAYMENT_WORKER_H
#define LAPSE_PAYMENT_WORKER_H

#include "engine/engine.h"
#include "payment/provider.h"

struct provider_worker;

/* NULL on failure. */
struct provider_worker *provider_worker_start(struct engine *engine, size_t space_count,
                                              struct provider *provider, struct error *error);

/* Calls in flight are dropped, and made again after the next start. */
void provider_worker_stop(struct provider_worker *worker);

#endif
