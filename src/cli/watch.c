/* lapse watch try */
#include <inttypes.h>

#include "base/timestamp.h"
#include "cli/client/terminal.h"
#include "cli/commands.h"
#include "server/config.h"
#include "source/watch/trial.h"
#include "source/watch/watcher.h"

#define CLOCK_GAP_MS_SHOWN   SECOND_MS
#define DISCARDED_ROWS_SHOWN 1000

/* In its two largest units. */
static void add_span(struct buffer *out, int64_t span_ms)
{
    static const struct {
        int64_t ms;
        char letter;
    } units[] = {{DAY_MS, 'd'}, {HOUR_MS, 'h'}, {MINUTE_MS, 'm'}, {SECOND_MS, 's'}};
    size_t first = 0;

    while (first < COUNT_OF(units) - 1 && span_ms < units[first].ms) {
        first++;
    }
    for (size_t i = first; i < MIN(first + 2, COUNT_OF(units)); i++) {
        buffer_format(out, "%s%" PRId64 "%c", i > first ? " " : "", span_ms / units[i].ms,
                      units[i].letter);
        span_ms %= units[i].ms;
    }
}

static void add_row(struct buffer *out, const struct watch_config *config,
                    const struct watch_trial *trial, const struct row_key *key)
{
    int64_t due_at_ms = key->at_ms + config->after_ms;
    int64_t left_ms = due_at_ms - trial->clock.now_ms + MAX(trial->clock_ahead_ms, 0);

    buffer_add(out, TEXT("  "));
    timestamp_write(out, MIN(due_at_ms, TIMESTAMP_MS_MAX));
    buffer_add(out, left_ms > 0 ? TEXT("  in ") : TEXT("  "));
    add_span(out, left_ms > 0 ? left_ms : -left_ms);
    buffer_add(out, left_ms > 0 ? TEXT("  id ") : TEXT(" ago  id "));
    terminal_add(out, text_of(key->id), SIZE_MAX);
    if (config->shard_list != NULL) {
        buffer_format(out, " in shard %.*s", TEXT_ARGS(config->shards.at[key->shard]));
    }
    buffer_add_byte(out, '\n');
}

static void add_overdue(struct buffer *out, const struct watch_config *config,
                        const struct watch_trial *trial)
{
    buffer_format(out, "Overdue  %" PRId64, trial->overdue);
    if (trial->overdue > 0) {
        buffer_format(out, ", which would fire at up to %" PRId64 " a second. The oldest%s:\n",
                      config->rate, trial->overdue > 1 ? " and the newest" : "");
        add_row(out, config, trial, &trial->oldest);
    } else {
        buffer_add_byte(out, '\n');
    }
    if (trial->overdue > 1) {
        add_row(out, config, trial, &trial->newest);
    }
}

/* A wrong zone can make every row overdue as soon as it is written. */
static void add_next(struct buffer *out, const struct watch_config *config,
                     const struct watch_trial *trial)
{
    buffer_add(out, trial->next_count > 0 ? TEXT("Next") : TEXT("Next     None"));
    if (trial->next_count == 0 && trial->overdue > 0 && config->after_ms > 0 &&
        trial->types.at != COLUMN_NUMBER) {
        buffer_add(out, TEXT(". If a row was written in the last "));
        add_span(out, config->after_ms);
        buffer_add(
            out,
            TEXT(", its `at` is in another zone than lapse reads it in, and it would fire early"));
    }
    buffer_add_byte(out, '\n');
    for (size_t i = 0; i < trial->next_count; i++) {
        add_row(out, config, trial, &trial->next[i]);
    }
}

static void add_zone(struct buffer *out, const struct watch_config *config,
                     const struct watch_trial *trial)
{
    const char *given = config->source.database.zone;
    int64_t minutes = trial->clock.offset_minutes, size = minutes < 0 ? -minutes : minutes;

    if (trial->types.at != COLUMN_LOCAL_TIME) {
        buffer_format(out, "Zone     None is needed: `at` is %s\n",
                      trial->types.at == COLUMN_NUMBER ? "a Unix time" : "an instant");
        return;
    }
    buffer_format(
        out, "Zone     %s, now UTC%c%02" PRId64 ":%02" PRId64 "%s\n",
        given ? given : trial->clock.zone, minutes < 0 ? '-' : '+', size / 60, size % 60,
        given ? "" : ". It is the session's: if the shop writes `at` in another, set timezone");
}

static void add_scan_plan(struct buffer *out, const struct trial_plan *scan, int64_t rows)
{
    if (scan->whole_table[0] != '\0') {
        buffer_format(out,
                      "Index    None: each pass reads all of %s. Unless that is small, index the "
                      "columns that the query tests, and then `at`\n",
                      scan->whole_table);
    } else if (scan->discarded > rows + DISCARDED_ROWS_SHOWN) {
        buffer_format(out,
                      "Index    %s, but the database read %" PRId64
                      " other rows too. Index the columns that the query tests, and then `at`\n",
                      scan->index, scan->discarded);
    } else {
        buffer_format(out, "Index    %s\n",
                      scan->index[0] ? scan->index : "The database's plan names none");
    }
}

static void add_reread_plan(struct buffer *out, const struct trial_plan *reread)
{
    if (reread->whole_table[0] != '\0') {
        buffer_format(
            out,
            "By id    No index: each firing reads all of %s. Unless that is small, index `id`\n",
            reread->whole_table);
    } else if (reread->index[0] != '\0') {
        buffer_format(out, "By id    %s\n", reread->index);
    }
}

static void add_clock(struct buffer *out, int64_t ahead_ms)
{
    if (MAX(ahead_ms, -ahead_ms) >= CLOCK_GAP_MS_SHOWN) {
        buffer_add(out, TEXT("Clock    The database's is "));
        add_span(out, MAX(ahead_ms, -ahead_ms));
        buffer_format(out, " %s this machine's. A row waits for both\n",
                      ahead_ms > 0 ? "ahead of" : "behind");
    }
}

static const struct watch_config *find_watch(const struct config *config, struct text name)
{
    for (size_t i = 0; i < config->sources.count; i++) {
        const struct source *source = config->sources.at[i];
        if (source->type == &watch_type && text_equal(text_of(source->name), name)) {
            return (const struct watch_config *)source;
        }
    }
    return NULL;
}

static bool check_statements(const struct config *config, const struct watch_config *watch,
                             struct error *error)
{
    for (size_t i = 0; i < config->components.count && watch->statement != NULL; i++) {
        const struct delivery_config *delivery = config->components.at[i]->delivery;
        if (delivery != NULL && strcmp(delivery->target->name, watch->source.name) == 0) {
            struct target *target = delivery->target;
            bool is_sound =
                target->driver->connect(target, error) && target->driver->check(target, error);
            target->driver->disconnect(target);
            return is_sound || error_set(error, "statement: %s", error->message);
        }
    }
    return true;
}

int command_watch_try(struct invocation *invocation, struct config *config)
{
    struct text name = invocation_value(invocation, "NAME");
    const struct watch_config *watch = find_watch(config, name);
    struct watch_trial trial;
    struct buffer out = {0};

    if (watch == NULL) {
        return FAIL(EXIT_USAGE, &invocation->error,
                    "the configuration has no [watch %.*s]. Name its file with --config.",
                    TEXT_ARGS(name));
    }
    if (!watch_try(watch, &trial, &invocation->error)) {
        return EXIT_FAILED;
    }
    add_overdue(&out, watch, &trial);
    add_next(&out, watch, &trial);
    add_zone(&out, watch, &trial);
    add_scan_plan(&out, &trial.scan_plan, trial.rows);
    add_reread_plan(&out, &trial.reread_plan);
    add_clock(&out, trial.clock_ahead_ms);
    printf("%.*sNothing was changed, and no statement was run.\n", TEXT_ARGS(buffer_text(&out)));
    buffer_free(&out);
    invocation->error = trial.row_error;
    return trial.row_error.message[0] == '\0' && check_statements(config, watch, &invocation->error)
               ? EXIT_OK
               : EXIT_FAILED;
}
