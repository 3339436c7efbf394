/* A component is a subscription, a provider, a watch or an outbox: a section that has a worker.
 *
 * It has memory of its own, so a configuration can share it with the next. That is how a reload
 * leaves an unchanged one running, and still frees the rest of the earlier configuration.
 *
 * Invariant: one thread at a time uses these functions, and never the network's while it serves. */
#ifndef LAPSE_SERVER_COMPONENT_H
#define LAPSE_SERVER_COMPONENT_H

#include "delivery/config.h"
#include "engine/engine.h"
#include "payment/provider.h"
#include "source/source.h"

enum component_kind {
    COMPONENT_SOURCE,
    COMPONENT_SUBSCRIPTION,
    COMPONENT_PROVIDER,
    COMPONENT_KIND_COUNT
};

struct component {
    enum component_kind kind;
    struct arena arena;
    struct section section;
    int holders;

    /* The one of its kind is made from `section` and `arena`; the others are NULL. */
    struct source *source;
    struct delivery_config *delivery;
    struct provider *provider;

    void *worker; /* NULL unless it is running. */
};

/* What a worker needs of the server. */
struct component_host {
    struct engine *engine;
    const struct space_settings *spaces;
    size_t space_count;
    const char *url; /* It must outlast the component. */
};

/* It copies the section, and has one holder. */
struct component *component_new(enum component_kind kind, const struct section *section);

/* The last holder frees it. It must have been stopped by then. */
void component_release(struct component *component);

/* The index of its namespace; NULL for a provider, which serves them all. */
size_t *component_space(const struct component *component);

/* The most connections that its worker has open at once. */
int64_t component_connections_max(const struct component *component);

/* Start it, unless it is running. A provider is then to serve the host's namespaces alone. */
bool component_start(struct component *component, const struct component_host *host,
                     struct error *error);

/* The rest do nothing to one that is not running. */

/* Have it take no more work, without waiting. */
void component_interrupt(struct component *component);

/* Wait until a provider has finished with the namespaces that it no longer serves: all of them, if
 * it was interrupted. False if `give_up` was set first. */
bool component_await(struct component *component, const atomic_bool *give_up);

/* Wait for its threads to end. */
void component_stop(struct component *component);

#endif
