/* A source, as its section of the configuration declares it: a [watch] or an [outbox]. */
#ifndef LAPSE_SOURCE_SOURCE_H
#define LAPSE_SOURCE_SOURCE_H

#include <stdatomic.h>

#include "base/config/settings.h"
#include "core/source/lease.h"
#include "source/database.h"

#define SOURCES_MAX 100

/* What its record said when this node last claimed it, for the metrics. */
struct source_status {
    atomic_llong is_reader, failing, last_error_at_s;
    atomic_llong paused, fired, cancelled, moved, has_backlog, last_pass_at_s, last_pass_rows;
    atomic_llong made, refused;
};

/* A type's own struct starts with this. It is zeroed, and lives in the configuration's arena. */
struct source {
    const struct source_type *type;
    const char *name;
    const char *space_name;
    size_t space; /* Its index, which the caller fills in. */
    struct database_settings database;
    struct source_status status;
};

struct source_worker;
struct source_thread;

#define SOURCE_THREADS_MAX 2

struct source_type {
    const char *name;               /* Of its section. */
    size_t size;                    /* Of its struct. */
    const struct setting *settings; /* Its own, with offsets into that struct. */

    /* Check and complete the settings. It must not use the network, or hold anything but memory
     * from `arena`. */
    bool (*configure)(struct source *source, const struct section *section, struct arena *arena,
                      struct error *error);

    /* The rest is for source/worker.h. */

    size_t worker_size;
    void (*open)(struct source_worker *worker); /* Both are optional. */
    void (*close)(struct source_worker *worker);

    /* Each has a thread, and is called again and again while this node has the lease. It does some
     * work, and returns when it next has any, in microseconds on the steady clock. */
    int64_t (*steps[SOURCE_THREADS_MAX])(struct source_thread *thread);

    /* The rule that claims the lease, on the engine's thread. It puts the record in the verdict. */
    enum outcome (*claim)(struct source_worker *worker, struct txn *txn, struct source_claim *claim,
                          struct verdict *verdict);
};

/* NULL on failure. It borrows from the section and the arena, and makes no connection. */
struct source *source_read(const struct source_type *type, const struct section *section,
                           struct arena *arena, struct error *error);

/* The most connections that its worker has open at once. */
int64_t source_connections_max(const struct source *source);

#endif
