/* One shard of a watch's result, read through queries that wrap the shop's own. The database itself
 * turns `at` into an instant, by the rules of its session's zone.
 *
 * Invariants:
 * - Every bound is on the bare column, so an index can serve it.
 * - A local time that comes twice is taken as the later instant, so that no row is early.
 * - An `at` that is null, zero or before 2 January 1970 is never due.
 * - A row that cannot be used is left out, with a complaint, and stops no other. */
#ifndef LAPSE_SOURCE_WATCH_TABLE_H
#define LAPSE_SOURCE_WATCH_TABLE_H

#include "core/txn/limits.h"
#include "source/watch/config.h"

#define WATCH_PAGE_ROWS 1000

struct watch_table {
    const struct watch_config *config;
    struct database *database;
    size_t shard; /* Its index among the config's. */
};

struct key_types {
    enum column_type id, at;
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

/* A walk through the rows whose `at` is in a range, by `at` and then by `id`. It may also give rows
 * that are a little outside. It holds nothing in the database between pages. */
struct watch_scan {
    struct key_types types;
    int64_t offset_minutes;    /* From the database's clock. */
    int64_t from_ms, until_ms; /* 0 and NEVER for no bound. `until_ms` may grow between pages. */

    bool is_done;
    bool is_in_milliseconds; /* Unix times are walked as seconds, and then as milliseconds. */
    char last_at[64], last_id[ID_BYTES_MAX + 1];
    bool has_last_id;
};

struct watch_page {
    row_key_vector keys;
    int64_t rows; /* With those that were left out. */
    int64_t last_at_ms;
    struct error complaint;
};

/* What became of a row that was read ahead. */
struct watch_reread {
    int64_t at_ms;
    struct text payload; /* Absent if it has left the result, or is no longer due at any time. */
    int64_t database_now_ms;
    int copies;
    bool is_unusable;
};

static inline struct text watch_table_shard(const struct watch_table *table)
{
    return table->config->shards.at[table->shard];
}

bool watch_table_read_clock(const struct watch_table *table, struct database_clock *clock,
                            struct error *error);

/* Check that the query has `id` and `at`, and find their types. */
bool watch_table_describe(const struct watch_table *table, struct key_types *types,
                          struct error *error);

/* Read the scan's next page into `arena`. */
bool watch_table_scan(const struct watch_table *table, struct watch_scan *scan,
                      struct watch_page *page, struct arena *arena, struct error *error);

/* Read these rows again, whole. `rereads` has a zeroed element for each key. */
bool watch_table_reread(const struct watch_table *table, const struct row_key *keys, size_t count,
                        struct watch_reread *rereads, struct error *complaint, struct arena *arena,
                        struct error *error);

/* Add the query for the scan's next page. */
void watch_table_add_scan(const struct watch_table *table, const struct watch_scan *scan,
                          struct query *query);

#endif
