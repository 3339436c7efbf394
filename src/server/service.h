/* All that runs behind the API: the stores, the engine and the components' workers. It starts them
 * for one configuration, and can then change them to fit a successor, in three steps:
 *
 * 1. service_prepare() brings in what the successor's requests need. Only this step can fail.
 * 2. The caller gives the successor's settings to the API.
 * 3. service_complete() replaces the workers that differ, and removes what is no longer used.
 *
 * Invariants:
 * - These functions wait for stores and threads. One thread at a time calls them, and never the
 *   network's while it serves.
 * - A namespace's subscriptions and providers are checked in before any worker or request that
 *   relies on them has a job decided.
 * - Sources and subscriptions stop before their successors start. A provider's successor starts
 *   first, since a buyer may be waiting, and its leases keep the two apart.
 * - A provider stays checked in, and a namespace open, until the calls for them are reported. */
#ifndef LAPSE_SERVER_SERVICE_H
#define LAPSE_SERVER_SERVICE_H

#include "server/config.h"
#include "server/stores.h"

struct service {
    struct config *config;    /* The one in force. It is borrowed, as is the next. */
    struct config *successor; /* From the first step until the third has ended. */
    struct stores stores;
    struct engine *engine;
    const char *url;
    atomic_bool is_stopping; /* Any thread may set it, to cut the third step short. */
};

/* Open the stores and the engine. Whatever the result, call service_close(). */
bool service_open(struct service *service, struct config *config, struct error *error);

/* Start the workers. `url` is the server's own, and must outlast every configuration. */
bool service_start(struct service *service, const char *url, struct error *error);

/* `fresh` has just been loaded. On failure nothing has changed, and it is no longer borrowed. */
bool service_prepare(struct service *service, struct config *fresh, struct error *error);

/* False if it was cut short: only service_close() may then follow. A worker that cannot be started
 * is logged, and tried again by the next reload. */
bool service_complete(struct service *service);

/* Once the API has answered its last request. It may follow any step. */
void service_close(struct service *service);

#endif
