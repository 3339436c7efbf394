#include "source/watch/reread.h"

#include "source/watch/row.h"

#define LEADING_COLUMNS 2 /* Before the row's own: `at` and the time now. */

struct rereading {
    const struct row_key *keys;
    size_t count;
    struct watch_reread *rereads;
    struct error *row_error;
    struct arena *arena;
    bool has_other_columns, has_bad_value;
};

static const char *read_whole(const struct query *query, const struct text *cells,
                              enum column_type at_type, struct watch_reread *reread,
                              struct arena *arena)
{
    struct buffer payload = {0};
    const char *advice = row_read_at(cells[0], at_type, &reread->at_ms);

    text_to_integer(cells[1], &reread->database_now_ms);
    if (++reread->copies > 1) {
        return "is in the result more than once: an `id` must name one row";
    }
    if (advice == NULL && reread->at_ms != ABSENT) {
        advice = row_write_payload(query->columns.at + LEADING_COLUMNS, cells + LEADING_COLUMNS,
                                   query->columns.count - LEADING_COLUMNS, &payload);
        reread->payload = buffer_move(&payload, arena);
    }
    return advice;
}

/* The server may also give ids that only its collation takes for the same. */
static void take_whole(struct query *query, const struct text *cells)
{
    struct rereading *rereading = query->context;
    struct key_types types = rereading->keys[0].types;
    size_t id_at = columns_find(query, LEADING_COLUMNS, "id");
    size_t at_at = columns_find(query, LEADING_COLUMNS, "at");
    char id[ID_BYTES_MAX + 1];

    rereading->has_other_columns |=
        MAX(id_at, at_at) == query->columns.count || query->columns.at[at_at].type != types.at;
    if (rereading->has_other_columns || row_read_id(cells[id_at], types.id, id) != NULL) {
        return;
    }
    for (size_t i = 0; i < rereading->count; i++) {
        struct watch_reread *reread = &rereading->rereads[i];
        const char *advice = strcmp(id, rereading->keys[i].id) == 0
                                 ? read_whole(query, cells, types.at, reread, rereading->arena)
                                 : NULL;
        if (advice != NULL) {
            reread->is_unusable = true;
            error_set(rereading->row_error, "the row \"%s\" %s", id, advice);
        }
    }
}

void watch_reread_add_query(const struct watch_table *table, const struct row_key *keys,
                            size_t count, struct query *query)
{
    buffer_format(&query->text, "SELECT %s AS lapse_ms, %s AS lapse_now, w.*",
                  table_at_expression(table, keys[0].types.at), table_dialect(table)->now_ms);
    table_add_from(table, query);
    for (size_t i = 0; i < count; i++) {
        buffer_add(&query->text, i == 0 ? TEXT(" WHERE w.id IN (") : TEXT(", "));
        table_add_id(query, keys[0].types.id, keys[i].id);
    }
    buffer_add_byte(&query->text, ')');
}

/* A row that has moved again since the first reading keeps that reading's time. */
static void take_exact_time(struct query *query, const struct text *cells)
{
    struct rereading *rereading = query->context;
    size_t id_at = columns_find(query, LEADING_COLUMNS, "id");
    char id[ID_BYTES_MAX + 1];
    int64_t at_ms;

    if (id_at == query->columns.count ||
        row_read_id(cells[id_at], rereading->keys[0].types.id, id) != NULL) {
        return;
    }
    row_read_at(cells[0], COLUMN_INSTANT, &at_ms);
    for (size_t i = 0; i < rereading->count && at_ms != ABSENT; i++) {
        struct watch_reread *reread = &rereading->rereads[i];
        bool is_repeated_hour =
            reread->at_ms == at_ms + HOUR_MS || reread->at_ms == at_ms + HOUR_MS / 2;
        reread->at_ms =
            is_repeated_hour && strcmp(id, rereading->keys[i].id) == 0 ? at_ms : reread->at_ms;
    }
}

static bool seems_moved(const struct rereading *rereading)
{
    bool is_moved = false;

    for (size_t i = 0; i < rereading->count; i++) {
        const struct watch_reread *reread = &rereading->rereads[i];
        is_moved |= reread->payload.at != NULL && reread->at_ms != rereading->keys[i].at_ms;
    }
    return is_moved;
}

/* A payload is read in the session's zone, which is the one that a statement has. There, a
 * TIMESTAMP in the first of a repeated hour seems to have moved to the second. */
static bool make_times_exact(const struct watch_table *table, struct rereading *rereading,
                             struct error *error)
{
    struct query query = {table->database, .on_row = take_exact_time, .context = rereading};
    struct database_clock clock;

    if (!table_needs_fixed_offset(table, rereading->keys[0].types) || !seems_moved(rereading)) {
        return true;
    }
    if (!watch_table_read_clock(table, &clock, error)) {
        return false;
    }
    watch_reread_add_query(table, rereading->keys, rereading->count, &query);
    return table_run_at_offset(table, clock.offset_minutes, &query, error);
}

static bool run_reread(const struct watch_table *table, struct rereading *rereading,
                       struct error *error)
{
    struct query query = {table->database, .on_row = take_whole, .context = rereading};

    watch_reread_add_query(table, rereading->keys, rereading->count, &query);
    bool has_read = table_run(table, &query, error);
    rereading->has_bad_value = query.has_bad_value;
    return has_read &&
           (!rereading->has_other_columns ||
            error_set(error, "the query's columns have changed")) &&
           make_times_exact(table, rereading, error);
}

/* One row's value, such as a zero that the query divides by, fails the reading of all that are with
 * it. So they are read again one by one. */
static bool reread_singly(const struct watch_table *table, const struct rereading *all,
                          struct error *error)
{
    bool has_read = true;

    memset(all->rereads, 0, all->count * sizeof *all->rereads);
    for (size_t i = 0; has_read && i < all->count; i++) {
        struct rereading one = {&all->keys[i], 1, &all->rereads[i], all->row_error,
                                .arena = all->arena};
        has_read = run_reread(table, &one, error) || one.has_bad_value;
        if (one.has_bad_value) {
            one.rereads->is_unusable = true;
            error_set(all->row_error, "the row \"%s\" cannot be read: %s", one.keys->id,
                      error->message);
        }
    }
    return has_read;
}

bool watch_reread_all(const struct watch_table *table, const struct row_key *keys, size_t count,
                      struct watch_reread *rereads, struct error *row_error, struct arena *arena,
                      struct error *error)
{
    struct rereading rereading = {keys, count, rereads, row_error, .arena = arena};

    return run_reread(table, &rereading, error) ||
           (rereading.has_bad_value && reread_singly(table, &rereading, error));
}
