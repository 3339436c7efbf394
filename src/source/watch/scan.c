#include "source/watch/scan.h"

#include <inttypes.h>
#include <stdio.h>

#include "source/watch/row.h"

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
    const struct table_dialect *dialect = table_dialect(table);

    at_ms = MAX(at_ms, DAY_MS);
    buffer_format(out, "%s %s(%" PRId64 ".%03" PRId64 ")%s", comparison, dialect->from_seconds,
                  at_ms / SECOND_MS, at_ms % SECOND_MS,
                  scan->types.at == COLUMN_LOCAL_TIME ? dialect->to_local_time : "");
}

static void add_cursor(const struct watch_scan *scan, struct query *query)
{
    if (scan->last_at[0] != '\0') {
        buffer_add(&query->text, scan->is_among_ties ? TEXT(" AND w.at = ") : TEXT(" AND w.at > "));
        query_bind(query, scan->types.at, text_of(scan->last_at));
    }
    if (scan->is_among_ties && scan->has_last_id) {
        buffer_add(&query->text, TEXT(" AND w.id > "));
        table_add_id(query, scan->types.id, scan->last_id);
    } else if (scan->is_among_ties) {
        buffer_add(&query->text, TEXT(" AND w.id IS NOT NULL"));
    }
}

void watch_scan_add_query(const struct watch_table *table, const struct watch_scan *scan,
                          struct query *query)
{
    buffer_format(&query->text, "SELECT w.id, w.at, %s AS lapse_ms",
                  table_at_expression(table, scan->types.at));
    table_add_from(table, query);
    buffer_add(&query->text, TEXT(" WHERE "));
    if (scan->types.at == COLUMN_NUMBER) {
        add_unix_bounds(scan, &query->text);
    } else {
        add_time_bound(table, scan, "w.at >", scan->from_ms, &query->text);
        if (scan->until_ms != NEVER) {
            add_time_bound(table, scan, " AND w.at <=", scan->until_ms, &query->text);
        }
    }
    add_cursor(scan, query);
    buffer_format(&query->text, " ORDER BY w.%s LIMIT %d", scan->is_among_ties ? "id" : "at",
                  WATCH_PAGE_ROWS);
}

struct paging {
    const struct watch_table *table;
    struct watch_scan *scan;
    struct watch_page *page;
    struct arena *arena;
    bool has_other_types;
    bool has_id;       /* A row of this page has one that can be the cursor. */
    size_t first_tied; /* The first of the page's keys that has the last `at`. */
};

static void move_cursor(struct paging *paging, struct text at, const char *id)
{
    struct watch_scan *scan = paging->scan;

    if (!text_equal(at, text_of(scan->last_at))) {
        snprintf(scan->last_at, sizeof scan->last_at, "%.*s", TEXT_ARGS(at));
        paging->first_tied = paging->page->keys.count;
    }
    if (id != NULL) {
        snprintf(scan->last_id, sizeof scan->last_id, "%s", id);
        paging->has_id = true;
    }
}

/* If a whole page of ties has no usable id, the rest of them are passed over. */
static void turn_page(const struct paging *paging)
{
    struct watch_scan *scan = paging->scan;
    bool is_full = paging->page->rows == WATCH_PAGE_ROWS;

    if (scan->is_among_ties) {
        scan->is_among_ties = scan->has_last_id = is_full && paging->has_id;
    } else if (is_full) {
        scan->is_among_ties = true;
        paging->page->keys.count = paging->first_tied;
    } else {
        scan->is_done = scan->types.at != COLUMN_NUMBER || scan->is_in_milliseconds;
        scan->is_in_milliseconds = true;
        scan->last_at[0] = '\0';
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
        error_set(&page->row_error, "the row \"%s\" at %.*s %s", key.id, TEXT_ARGS(cells[1]),
                  advice);
    } else if (key.at_ms != ABSENT) {
        *ARENA_PUSH(paging->arena, page->keys) = key;
        page->last_at_ms = key.at_ms;
    }
}

bool watch_scan_read(const struct watch_table *table, struct watch_scan *scan,
                     struct watch_page *page, struct arena *arena, struct error *error)
{
    struct paging paging = {table, scan, page, .arena = arena};
    struct query query = {table->database, .on_row = take_key, .context = &paging};

    *page = (struct watch_page){0};
    watch_scan_add_query(table, scan, &query);
    if (!(table_needs_fixed_offset(table, scan->types)
              ? table_run_at_offset(table, scan->offset_minutes, &query, error)
              : table_run(table, &query, error))) {
        return false;
    }
    turn_page(&paging);
    return !paging.has_other_types || error_set(error, "the type of `id` or `at` has changed");
}
