/* One shard of a watch's result, read through queries that wrap the shop's own. The database itself
 * turns `at` into an instant, by the rules of its session's zone.
 *
 * Invariants:
 * - Every bound is on the bare column, so an index can serve it.
 * - A local time that comes twice is taken as the later instant, so that no row is early.
 * - An `at` that is null, zero or before 2 January 1970 is never due.
 * - A row that cannot be used is left out, with an error, and stops no other. */
#ifndef LAPSE_SOURCE_WATCH_TABLE_H
#define LAPSE_SOURCE_WATCH_TABLE_H

#include "core/txn/limits.h"
#include "source/watch/columns.h"

struct watch_table {
    const struct watch_config *config;
    struct database *database;
    size_t shard; /* Its index among the config's. */
};

/* What is kept of a row until it is due. A binary id is in hexadecimal. */
struct row_key {
    int64_t at_ms;
    size_t shard;
    struct key_types types;
    char id[ID_BYTES_MAX + 1];
};

typedef VECTOR_OF(struct row_key) row_key_vector;

struct database_clock {
    int64_t now_ms;
    int64_t offset_minutes; /* Of the session's zone, now. */
    char zone[80];
};

static inline struct text watch_table_shard(const struct watch_table *table)
{
    return table->config->shards.at[table->shard];
}

bool watch_table_read_clock(const struct watch_table *table, struct database_clock *clock,
                            struct error *error);

/* See columns_check(). */
bool watch_table_describe(const struct watch_table *table, struct key_types *types,
                          struct error *error);

/* The rest is for scan.c and reread.c, where the shop's query is called `w`. */

/* What differs between the servers. Each count of milliseconds for `at` is rounded up. */
struct table_dialect {
    const char *now_ms, *offset_minutes, *zone;
    const char *instant_ms, *local_time_ms;
    const char *from_seconds, *to_local_time;
};

const struct table_dialect *table_dialect(const struct watch_table *table);

/* What row_read_at() takes. */
const char *table_at_expression(const struct watch_table *table, enum column_type type);

void table_add_from(const struct watch_table *table, struct query *query);
void table_add_id(struct query *query, enum column_type type, const char *id);

bool table_needs_fixed_offset(const struct watch_table *table, struct key_types types);

/* Run the query and free it. */
bool table_run(const struct watch_table *table, struct query *query, struct error *error);
bool table_run_at_offset(const struct watch_table *table, int64_t minutes, struct query *query,
                         struct error *error);

#endif
