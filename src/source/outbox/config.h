/* The settings of an [outbox NAME] section, and the API as an outbox calls it. */
#ifndef LAPSE_SOURCE_OUTBOX_CONFIG_H
#define LAPSE_SOURCE_OUTBOX_CONFIG_H

#include "base/random.h"
#include "core/source/outbox.h"
#include "engine/batch.h"
#include "source/source.h"

#define OUTBOX_TABLE_DEFAULT "lapse_outbox"

/* A longer body is not read, and is absent from its row. */
#define OUTBOX_BODY_BYTES_MAX (2 * MIB)

enum outbox_role {
    OUTBOX_ROLE_WRITE,
    OUTBOX_ROLE_ADMIN
};

struct outbox_config {
    struct source source;
    const char *table;
    int64_t every_ms;
    int64_t role;
    const char *only;

    /* The caller of source_read() fills these in. */
    uint64_t groups; /* `only`, as the API reads it. */
    const struct outbox_caller *caller;
};

struct call;

struct outbox_caller {
    /* On the outbox's thread: route and decode the row. The call lives in the arena. A row that is
     * no valid call gives one that refuses. */
    struct call *(*decode)(const struct outbox_config *config, const struct outbox_row *row,
                           size_t body_bytes, struct random *random, struct arena *arena);

    /* On the engine's thread: the call's rule. A refusal puts its problem in `*error`. */
    enum outcome (*decide)(struct call *call, struct batch *batch, struct text *error);
};

extern const struct setting outbox_settings[];

bool outbox_configure(struct source *source, const struct section *section, struct arena *arena,
                      struct error *error);

/* Whether both are outboxes with the same URL and table. */
bool outbox_shares_table(const struct source *first, const struct source *second);

#endif
