/* A clerk runs one provider's errands, for all namespaces, on a thread of its own: a slow provider
 * delays nothing but its own trades. Opening a trade, for which a buyer waits, has its own share of
 * connections and no rate limit. The other errands go by urgency, within the provider's rates. */
#ifndef LAPSE_PAYMENT_CLERK_H
#define LAPSE_PAYMENT_CLERK_H

#include "engine/engine.h"
#include "payment/provider.h"

struct clerk;

/* NULL on failure. */
struct clerk *clerk_start(struct engine *engine, size_t space_count, struct provider *provider,
                          struct error *error);

/* Calls in flight are dropped, and made again after the next start. */
void clerk_stop(struct clerk *clerk);

#endif
