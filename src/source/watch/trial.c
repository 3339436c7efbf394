#include "source/watch/trial.h"

#include <stdio.h>

#include "base/shards.h"
#include "source/watch/reread.h"
#include "source/watch/scan.h"

/* The plan */

struct plan {
    struct text index, whole_table, discarded;
};

static struct text cell_named(const struct query *query, const struct text *cells, const char *name)
{
    size_t index = columns_find(query, 0, name);

    return index < query->columns.count ? cells[index] : TEXT_ABSENT;
}

/* The type "index" is a walk through all of one. A name in <> is the result of other steps. */
static struct plan read_mysql_step(const struct query *query, const struct text *cells)
{
    struct text table = cell_named(query, cells, "table");
    bool is_whole =
        text_choice(cell_named(query, cells, "type"), (const char *[]){"ALL", "index", NULL}) >= 0;

    if (table.size > 0 && table.at[0] == '<') {
        return (struct plan){0};
    }
    return is_whole ? (struct plan){.whole_table = table}
                    : (struct plan){.index = cell_named(query, cells, "key")};
}

static struct text word_after(struct text line, struct text words)
{
    const char *at = memmem(line.at, line.size, words.at, words.size);
    struct text rest = at ? text_after(line, (size_t)(at - line.at) + words.size) : TEXT_ABSENT;

    return at ? text_split(&rest, ' ') : TEXT_ABSENT;
}

static struct plan read_postgres_step(struct text line)
{
    return (struct plan){
        text_or(word_after(line, TEXT(" using ")), word_after(line, TEXT("Bitmap Index Scan on "))),
        word_after(line, TEXT("Seq Scan on ")),
        word_after(line, TEXT("Rows Removed by Filter: ")),
    };
}

static void take_step(struct query *query, const struct text *cells)
{
    struct trial_plan *plan = query->context;
    struct plan step = database_is_mysql(query->database) ? read_mysql_step(query, cells)
                                                          : read_postgres_step(cells[0]);
    int64_t discarded;

    if (step.discarded.at != NULL && text_to_integer(step.discarded, &discarded)) {
        plan->discarded += discarded;
    }
    if (plan->index[0] == '\0') {
        snprintf(plan->index, sizeof plan->index, "%.*s", TEXT_ARGS(step.index));
    }
    if (plan->whole_table[0] == '\0') {
        snprintf(plan->whole_table, sizeof plan->whole_table, "%.*s", TEXT_ARGS(step.whole_table));
    }
}

/* Explain the scan's next page, or without a scan the reading of one row. */
static bool explain(const struct watch_table *table, const struct watch_scan *scan,
                    const struct row_key *key, struct trial_plan *plan, struct error *error)
{
    struct query query = {table->database, .on_row = take_step, .context = plan};

    buffer_add(&query.text, database_is_mysql(table->database)
                                ? TEXT("EXPLAIN FORMAT=TRADITIONAL ")
                                : TEXT("EXPLAIN (ANALYZE, COSTS OFF) "));
    if (scan != NULL) {
        watch_scan_add_query(table, scan, &query);
    } else {
        watch_reread_add_query(table, key, 1, &query);
    }
    return table_run(table, &query, error);
}

static void take_count(struct query *query, const struct text *cells)
{
    text_to_integer(cells[1], query->context);
}

/* How many entries of indexes a MySQL session has walked through. Its plans give only a guess. */
static bool count_index_reads(const struct watch_table *table, int64_t *count, struct error *error)
{
    struct query query = {table->database, .on_row = take_count, .context = count};

    *count = 0;
    if (!database_is_mysql(table->database)) {
        return true;
    }
    buffer_add(&query.text, TEXT("SHOW SESSION STATUS LIKE 'Handler_read_next'"));
    return table_run(table, &query, error);
}

/* The rows */

static void note_row(struct watch_trial *trial, const struct row_key *key, int64_t now_ms)
{
    if (key->at_ms <= now_ms) {
        if (trial->overdue++ == 0 || key->at_ms < trial->oldest.at_ms) {
            trial->oldest = *key;
        }
        trial->newest = key->at_ms >= trial->newest.at_ms ? *key : trial->newest;
        return;
    }
    size_t place = trial->next_count;
    for (; place > 0 && trial->next[place - 1].at_ms > key->at_ms; place--) {
        if (place < TRIAL_ROWS_SHOWN) {
            trial->next[place] = trial->next[place - 1];
        }
    }
    if (place < TRIAL_ROWS_SHOWN) {
        trial->next[place] = *key;
        trial->next_count = MIN(trial->next_count + 1, TRIAL_ROWS_SHOWN);
    }
}

/* A few rows are read whole, to show a repeated id or a row that is too large. */
static bool sample(const struct watch_table *table, const row_key_vector *keys,
                   struct watch_trial *trial, struct arena *arena, struct error *error)
{
    struct watch_reread rereads[TRIAL_ROWS_SHOWN] = {0};

    return keys->count == 0 ||
           watch_reread_all(table, keys->at, MIN(keys->count, COUNT_OF(rereads)), rereads,
                            &trial->row_error, arena, error);
}

/* It walks through all that is overdue, and the first of what is not. */
static bool walk(const struct watch_table *table, struct watch_scan scan, struct watch_trial *trial,
                 struct error *error)
{
    int64_t now_ms = scan.until_ms, upcoming = 0;
    bool has_read = true;

    for (scan.until_ms = NEVER; has_read && !scan.is_done && upcoming < TRIAL_ROWS_SHOWN;) {
        struct arena arena = {0};
        struct watch_page page;
        has_read = watch_scan_read(table, &scan, &page, &arena, error) &&
                   sample(table, &page.keys, trial, &arena, error);
        for (size_t i = 0; has_read && i < page.keys.count; i++) {
            note_row(trial, &page.keys.at[i], now_ms);
            upcoming += page.keys.at[i].at_ms > now_ms;
        }
        trial->rows += page.rows;
        trial->row_error = page.row_error.message[0] ? page.row_error : trial->row_error;
        arena_free(&arena);
    }
    return has_read;
}

static bool try_shard(const struct watch_table *table, struct watch_trial *trial,
                      struct error *error)
{
    if (!watch_table_describe(table, &trial->types, error)) {
        return false;
    }
    int64_t now_ms = trial->clock.now_ms - MAX(trial->clock_ahead_ms, 0) - table->config->after_ms;
    struct watch_scan scan = {trial->types, trial->clock.offset_minutes, .until_ms = now_ms};
    int64_t rows_before = trial->rows, reads_before, reads;
    if (!count_index_reads(table, &reads_before, error) || !walk(table, scan, trial, error) ||
        !count_index_reads(table, &reads, error)) {
        return false;
    }
    trial->scan_plan.discarded += MAX(reads - reads_before - (trial->rows - rows_before), 0);
    scan.is_in_milliseconds = true;
    return explain(table, &scan, NULL, &trial->scan_plan, error) &&
           (trial->types.at != COLUMN_NUMBER ||
            explain(table, &(struct watch_scan){scan.types, .until_ms = now_ms}, NULL,
                    &trial->scan_plan, error));
}

static bool explain_reread(struct watch_table table, struct watch_trial *trial, struct error *error)
{
    const struct row_key *key = trial->next_count > 0 ? &trial->next[0] : &trial->oldest;

    table.shard = key->shard;
    return (trial->next_count == 0 && trial->overdue == 0) ||
           explain(&table, NULL, key, &trial->reread_plan, error);
}

bool watch_try(const struct watch_config *config, struct watch_trial *trial, struct error *error)
{
    struct watch_table table = {config, .database = database_new(&config->source.database)};

    *trial = (struct watch_trial){0};
    bool has_read = watch_table_read_clock(&table, &trial->clock, error);
    trial->clock_ahead_ms = trial->clock.now_ms - clock_wall_us() / 1000;
    for (; has_read && table.shard < config->shards.count; table.shard++) {
        has_read =
            try_shard(&table, trial, error) || shards_blame(watch_table_shard(&table), error);
    }
    has_read = has_read && explain_reread(table, trial, error);
    database_free(table.database);
    return has_read;
}
