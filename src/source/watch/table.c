#include "source/watch/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/shards.h"
#include "source/watch/row.h"

/* What differs between the servers. Each count of milliseconds for `at` is rounded up. */
static const struct dialect {
    const char *now_ms, *offset_minutes, *zone;
    const char *instant_ms, *local_time_ms;
    const char *from_seconds, *to_local_time;
} mysql =
    {
        "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000",
        "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())",
        "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)",
        "CEIL(UNIX_TIMESTAMP(w.at) * 1000)",
        /* MySQL takes the earlier of two instants. Clocks go back by an hour, or by half of one. */
        "CEIL(1000 * (UNIX_TIMESTAMP(w.at) + CASE w.at"
        " WHEN FROM_UNIXTIME(UNIX_TIMESTAMP(w.at) + 3600) THEN 3600"
        " WHEN FROM_UNIXTIME(UNIX_TIMESTAMP(w.at) + 1800) THEN 1800 ELSE 0 END))",
        "FROM_UNIXTIME",
        "",
},
  postgres = {
      "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
      "extract(timezone FROM now())::integer / 60",
      "current_setting('TimeZone')",
      "ceil(extract(epoch FROM w.at) * 1000)",
      "ceil(extract(epoch FROM w.at::timestamptz) * 1000)",
      "to_timestamp",
      "::timestamp",
};

static const struct dialect *dialect_of(const struct watch_table *table)
{
    return database_is_mysql(table->database) ? &mysql : &postgres;
}

/* What row_read_at() takes. */
static const char *at_expression(const struct watch_table *table, enum column_type type)
{
    const struct dialect *dialect = dialect_of(table);

    if (type == COLUMN_NUMBER) {
        return "w.at";
    }
    return type == COLUMN_INSTANT ? dialect->instant_ms : dialect->local_time_ms;
}

static void add_from(const struct watch_table *table, struct query *query)
{
    buffer_format(&query->text, " FROM (%s\n) w",
                  shards_expand(table->config->query, watch_table_shard(table), &query->arena));
}

static void add_id(struct query *query, enum column_type type, const char *id)
{
    buffer_add(&query->text, type == COLUMN_BYTES ? TEXT("UNHEX(") : TEXT(""));
    query_bind(query, type == COLUMN_BYTES ? COLUMN_TEXT : type, text_of(id));
    buffer_add(&query->text, type == COLUMN_BYTES ? TEXT(")") : TEXT(""));
}

static bool run_and_free(const struct watch_table *table, struct query *query, struct error *error)
{
    bool succeeded = query_run(query, watch_table_shard(table), error);

    query_free(query);
    return succeeded;
}

/* The clock */

static void take_clock(struct query *query, const struct text *cells)
{
    struct database_clock *clock = query->context;

    text_to_integer(cells[0], &clock->now_ms);
    text_to_integer(cells[1], &clock->offset_minutes);
    snprintf(clock->zone, sizeof clock->zone, "%.*s", TEXT_ARGS(cells[2]));
}

bool watch_table_read_clock(const struct watch_table *table, struct database_clock *clock,
                            struct error *error)
{
    const struct dialect *dialect = dialect_of(table);
    struct query query = {table->database, .on_row = take_clock, .context = clock};

    *clock = (struct database_clock){0};
    buffer_format(&query.text, "SELECT %s, %s, %s", dialect->now_ms, dialect->offset_minutes,
                  dialect->zone);
    return run_and_free(table, &query, error);
}

/* The columns */

/* The index of the column, or the count of them. */
static size_t find_column(const struct query *query, size_t first, const char *name)
{
    while (first < query->columns.count &&
           !text_equal_caseless(query->columns.at[first].name, text_of(name))) {
        first++;
    }
    return first;
}

static bool find_type(const struct query *query, const char *name, const char *example,
                      enum column_type *type, struct error *error)
{
    size_t index = find_column(query, 0, name);

    if (index == query->columns.count) {
        return error_set(error, "the query has no column `%s`: name one, as in %s AS %s", name,
                         example, name);
    }
    *type = query->columns.at[index].type;
    return true;
}

static bool check_types(const struct watch_config *config, struct key_types types,
                        struct error *error)
{
    if (types.at != COLUMN_NUMBER && types.at != COLUMN_LOCAL_TIME && types.at != COLUMN_INSTANT) {
        return error_set(error, "the query's `at` must be a time or a number: cast it to one");
    }
    /* Without it, the statement would match no row, and that counts as a success. */
    if (types.id == COLUMN_BYTES && config->statement && !strcasestr(config->statement, "UNHEX") &&
        !strcasestr(config->statement, "UUID_TO_BIN")) {
        return error_set(error, "the query's `id` is binary, so the payload has it in hexadecimal: "
                                "write UNHEX(:payload.id) in the statement");
    }
    return true;
}

bool watch_table_describe(const struct watch_table *table, struct key_types *types,
                          struct error *error)
{
    struct query query = {.database = table->database};

    buffer_add(&query.text, TEXT("SELECT w.*"));
    add_from(table, &query);
    buffer_add(&query.text, TEXT(" LIMIT 0"));
    bool is_usable = query_run(&query, watch_table_shard(table), error) &&
                     find_type(&query, "id", "order_no", &types->id, error) &&
                     find_type(&query, "at", "created_at", &types->at, error) &&
                     check_types(table->config, *types, error);
    query_free(&query);
    return is_usable;
}

/* Scanning */

static void add_unix_bounds(const struct watch_scan *scan, struct buffer *out)
{
    int64_t from = MAX(scan->from_ms, UNIX_MILLISECONDS_MIN - 1), until = scan->until_ms;

    if (!scan->is_in_milliseconds) {
        from = scan->from_ms / SECOND_MS;
        until = MIN(scan->until_ms / SECOND_MS, UNIX_MILLISECONDS_MIN - 2) + 1;
    }
    buffer_format(out, "w.at > %" PRId64 " AND w.at <= %" PRId64, from, until);
}

static void add_time_bound(const struct watch_table *table, const struct watch_scan *scan,
                           const char *comparison, int64_t at_ms, struct buffer *out)
{
    const struct dialect *dialect = dialect_of(table);

    at_ms = MAX(at_ms, DAY_MS);
    buffer_format(out, "%s %s(%" PRId64 ".%03" PRId64 ")%s", comparison, dialect->from_seconds,
                  at_ms / SECOND_MS, at_ms % SECOND_MS,
                  scan->types.at == COLUMN_LOCAL_TIME ? dialect->to_local_time : "");
}

/* The first comparison is for PostgreSQL's index, and the others for MySQL's. */
static void add_cursor(const struct watch_scan *scan, struct query *query)
{
    const char *const before_at[] = {" AND w.at >= ", " AND (w.at > ", " OR (w.at = "};

    for (size_t i = 0; i < (scan->has_last_id ? 3 : 2); i++) {
        buffer_add(&query->text, text_of(before_at[i]));
        query_bind(query, scan->types.at, text_of(scan->last_at));
    }
    if (scan->has_last_id) {
        buffer_add(&query->text, TEXT(" AND w.id > "));
        add_id(query, scan->types.id, scan->last_id);
        buffer_add_byte(&query->text, ')');
    }
    buffer_add_byte(&query->text, ')');
}

void watch_table_add_scan(const struct watch_table *table, const struct watch_scan *scan,
                          struct query *query)
{
    buffer_format(&query->text, "SELECT w.id, w.at, %s AS lapse_ms",
                  at_expression(table, scan->types.at));
    add_from(table, query);
    buffer_add(&query->text, TEXT(" WHERE "));
    if (scan->types.at == COLUMN_NUMBER) {
        add_unix_bounds(scan, &query->text);
    } else {
        add_time_bound(table, scan, "w.at >", scan->from_ms, &query->text);
        if (scan->until_ms != NEVER) {
            add_time_bound(table, scan, " AND w.at <=", scan->until_ms, &query->text);
        }
    }
    if (scan->last_at[0] != '\0') {
        add_cursor(scan, query);
    }
    buffer_format(&query->text, " ORDER BY w.at, w.id LIMIT %d", WATCH_PAGE_ROWS);
}

struct paging {
    const struct watch_table *table;
    struct watch_scan *scan;
    struct watch_page *page;
    struct arena *arena;
    bool has_other_types;
    bool has_moved_on; /* The cursor is at a row of this page that has an id. */
};

/* A row without a usable id cannot be the cursor. If a page has only those, the rest with their
 * `at` are passed over. */
static void move_cursor(struct paging *paging, struct text at, const char *id)
{
    struct watch_scan *scan = paging->scan;

    if (id != NULL || !paging->has_moved_on) {
        snprintf(scan->last_at, sizeof scan->last_at, "%.*s", TEXT_ARGS(at));
        snprintf(scan->last_id, sizeof scan->last_id, "%s", id ? id : "");
        paging->has_moved_on = scan->has_last_id = id != NULL;
    }
}

static void take_key(struct query *query, const struct text *cells)
{
    struct paging *paging = query->context;
    struct watch_page *page = paging->page;
    struct row_key key = {.shard = paging->table->shard, .types = paging->scan->types};
    const char *advice = row_read_id(cells[0], key.types.id, key.id);

    paging->has_other_types |=
        query->columns.at[0].type != key.types.id || query->columns.at[1].type != key.types.at;
    page->rows++;
    move_cursor(paging, cells[1], advice ? NULL : key.id);
    advice = advice ? advice : row_read_at(cells[2], key.types.at, &key.at_ms);
    if (advice != NULL) {
        error_set(&page->complaint, "the row \"%s\" at %.*s %s", key.id, TEXT_ARGS(cells[1]),
                  advice);
    } else if (key.at_ms != ABSENT) {
        *ARENA_PUSH(paging->arena, page->keys) = key;
        page->last_at_ms = key.at_ms;
    }
}

/* MySQL compares a TIMESTAMP as local time, which goes back when summer time ends. So a scan runs
 * at a fixed offset: the zone's own, so that NOW() in the query keeps its meaning. */
static bool fix_offset(const struct watch_table *table, const struct watch_scan *scan,
                       bool is_fixed, struct error *error)
{
    struct query query = {.database = table->database};
    int minutes = abs((int)scan->offset_minutes);

    if (!database_is_mysql(table->database) || scan->types.at != COLUMN_INSTANT) {
        return true;
    }
    if (is_fixed) {
        buffer_format(&query.text, "SET @lapse_zone = @@time_zone, time_zone = '%c%02d:%02d'",
                      scan->offset_minutes < 0 ? '-' : '+', minutes / 60, minutes % 60);
    } else {
        buffer_add(&query.text, TEXT("SET time_zone = @lapse_zone"));
    }
    return run_and_free(table, &query, error);
}

bool watch_table_scan(const struct watch_table *table, struct watch_scan *scan,
                      struct watch_page *page, struct arena *arena, struct error *error)
{
    struct paging paging = {table, scan, page, .arena = arena};
    struct query query = {table->database, .on_row = take_key, .context = &paging};

    *page = (struct watch_page){0};
    if (!fix_offset(table, scan, true, error)) {
        return false;
    }
    watch_table_add_scan(table, scan, &query);
    if (!run_and_free(table, &query, error) || !fix_offset(table, scan, false, error)) {
        return false;
    }
    if (page->rows < WATCH_PAGE_ROWS) {
        scan->is_done = scan->types.at != COLUMN_NUMBER || scan->is_in_milliseconds;
        scan->is_in_milliseconds = true;
        scan->last_at[0] = '\0';
    }
    return !paging.has_other_types || error_set(error, "the type of `id` or `at` has changed");
}

/* Reading again */

#define LEADING_COLUMNS 2 /* Before the row's own: `at` and the time now. */

struct rereading {
    const struct row_key *keys;
    size_t count;
    struct watch_reread *rereads;
    struct error *complaint;
    struct arena *arena;
    bool has_other_columns;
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
    size_t id_at = find_column(query, LEADING_COLUMNS, "id");
    size_t at_at = find_column(query, LEADING_COLUMNS, "at");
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
            error_set(rereading->complaint, "the row \"%s\" %s", id, advice);
        }
    }
}

bool watch_table_reread(const struct watch_table *table, const struct row_key *keys, size_t count,
                        struct watch_reread *rereads, struct error *complaint, struct arena *arena,
                        struct error *error)
{
    struct rereading rereading = {keys, count, rereads, complaint, .arena = arena};
    struct query query = {table->database, .on_row = take_whole, .context = &rereading};

    buffer_format(&query.text, "SELECT %s AS lapse_ms, %s AS lapse_now, w.*",
                  at_expression(table, keys[0].types.at), dialect_of(table)->now_ms);
    add_from(table, &query);
    for (size_t i = 0; i < count; i++) {
        buffer_add(&query.text, i == 0 ? TEXT(" WHERE w.id IN (") : TEXT(", "));
        add_id(&query, keys[0].types.id, keys[i].id);
    }
    buffer_add_byte(&query.text, ')');
    return run_and_free(table, &query, error) &&
           (!rereading.has_other_columns || error_set(error, "the query's columns have changed"));
}
