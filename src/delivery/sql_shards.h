/* The shards of an SQL subscription, and which of them an event belongs to.
 *
 * Invariant: an event only picks from the configured names. Nothing of its own becomes SQL. */
#ifndef LAPSE_DELIVERY_SQL_SHARDS_H
#define LAPSE_DELIVERY_SQL_SHARDS_H

#include "base/config/settings.h"
#include "delivery/sql_statement.h"

struct sql_shards {
    const char *list, *by; /* The settings, as written. */
    text_vector names;     /* One, which is absent, if nothing is sharded. */
    struct sql_parameter key;
};

/* `is_named` says that a statement or the URL has {shard}. */
bool sql_shards_configure(struct sql_shards *shards, const struct section *section, bool is_named,
                          struct arena *arena, struct error *error);

/* Find the index of the event's shard. */
bool sql_shards_pick(const struct sql_shards *shards, const struct message *message, size_t *index,
                     struct error *error);

#endif
