/* A pass reads ahead in every shard, and fills the schedule. It starts from the oldest row, with no
 * cursor, so it finds a row however late that was committed. Where it meets older rows than it may
 * fire, it leaves them to the backlog, and goes on from the recent ones. */
#include "source/watch/watcher.h"

struct pass {
    struct source_thread *thread;
    int64_t recent_ms, horizon_ms; /* It schedules the rows after the first, up to the second. */
    int64_t rows;
    bool has_clock;
    size_t clock_failures;
};

/* A server that is down is not tried once for every shard. It may be only those shards' databases
 * that are, so the next pass starts after them. */
#define CLOCK_FAILURES_MAX 3

#define RETRY_MS_MAX (5 * SECOND_MS) /* After a pass that could read nothing. */

static bool read_clock(struct pass *pass, const struct watch_table *table, struct error *error)
{
    struct watcher *watcher = watcher_of(pass->thread);
    int64_t asked_at_ms = clock_wall_us() / 1000;
    struct database_clock clock;

    pass->has_clock = watch_table_read_clock(table, &clock, error);
    if (!pass->has_clock) {
        pass->clock_failures++;
        return false;
    }
    atomic_store(&watcher->lag_ms, MAX(asked_at_ms - clock.now_ms, 0));
    watcher->offset_minutes = clock.offset_minutes;
    return true;
}

static bool prepare_shard(struct pass *pass, size_t index)
{
    struct watcher *watcher = watcher_of(pass->thread);
    struct watched_shard *shard = &watcher->shards[index];
    struct watch_table table = {watcher->config, pass->thread->database, index};
    struct error error;

    shard->is_described =
        (pass->has_clock || read_clock(pass, &table, &error)) &&
        (shard->is_described || watch_table_describe(&table, &shard->types, &error));
    if (!shard->is_described) {
        watcher_fail(watcher, index, &error);
        return false;
    }
    pass->recent_ms = watcher_now_ms(watcher) - watcher_reach_ms(watcher);
    pass->horizon_ms = watcher_now_ms(watcher) + watcher_reach_ms(watcher);
    return true;
}

/* The reading of one shard. */
struct reading {
    struct watched_shard *shard;
    struct watch_scan scan;
    row_key_vector found;
    struct arena arena;
};

static struct watch_scan scan_of(const struct pass *pass, const struct watched_shard *shard)
{
    return (struct watch_scan){shard->types, watcher_of(pass->thread)->offset_minutes,
                               shard->needs_sweep ? pass->recent_ms : 0,
                               .until_ms = pass->horizon_ms};
}

static void sort_page(struct pass *pass, struct reading *reading, const struct watch_page *page)
{
    struct watched_shard *shard = reading->shard;

    pass->rows += page->rows;
    for (size_t i = 0; i < page->keys.count; i++) {
        const struct row_key *key = &page->keys.at[i];
        if (key->at_ms <= pass->recent_ms) {
            shard->needs_sweep = shard->has_backlog = true;
        } else if (key->at_ms <= pass->horizon_ms) {
            *ARENA_PUSH(&reading->arena, reading->found) = *key;
        }
    }
    if (reading->scan.from_ms == 0 && page->rows == WATCH_PAGE_ROWS &&
        page->last_at_ms <= pass->recent_ms) {
        shard->needs_sweep = true;
        reading->scan = scan_of(pass, shard);
    }
}

static bool read_page(struct pass *pass, size_t index, struct reading *reading)
{
    struct arena arena = {0};
    struct watch_page page;
    bool has_read = watcher_read_page(pass->thread, index, &reading->scan, &page, &arena);

    if (has_read) {
        sort_page(pass, reading, &page);
    }
    arena_free(&arena);
    return has_read;
}

static bool read_shard(struct pass *pass, size_t index)
{
    struct watcher *watcher = watcher_of(pass->thread);
    struct watched_shard *shard = &watcher->shards[index];
    struct reading reading = {shard, .scan = scan_of(pass, shard)};
    int64_t began_at_ms = atomic_load(&watcher->worker.claimed_at_ms);
    bool has_read = true;

    while (has_read && !reading.scan.is_done && reading.found.count < SCHEDULE_ROWS_MAX &&
           source_is_reading(&watcher->worker)) {
        has_read = read_page(pass, index, &reading);
    }
    if (has_read && reading.scan.is_done && reading.scan.from_ms == 0) {
        shard->all_seen_since_ms = began_at_ms;
    }
    watcher_schedule(watcher, reading.found.at, reading.found.count);
    arena_free(&reading.arena);
    return has_read;
}

static void report(struct watcher *watcher, struct watch_pass pass)
{
    pass.all_seen_since_ms = NEVER;
    for (size_t i = 0; i < watcher->config->shards.count; i++) {
        const struct watched_shard *shard = &watcher->shards[i];
        pass.has_backlog |= shard->has_backlog;
        pass.all_seen_since_ms = MIN(pass.all_seen_since_ms, shard->all_seen_since_ms);
    }
    uv_mutex_lock(&watcher->worker.mutex);
    watcher->pass = pass;
    watcher->has_new_pass = true;
    uv_mutex_unlock(&watcher->worker.mutex);
}

static bool read_shards(struct pass *pass)
{
    struct watcher *watcher = watcher_of(pass->thread);
    size_t count = watcher->config->shards.count;
    bool has_read = false;

    for (size_t i = 0; i < count && source_is_reading(&watcher->worker); i++) {
        size_t index = (watcher->first_shard + i) % count;
        has_read |= prepare_shard(pass, index) && read_shard(pass, index);
        if (pass->clock_failures == CLOCK_FAILURES_MAX) {
            watcher->first_shard = (index + 1) % count;
            break;
        }
    }
    return has_read;
}

/* Passes that are slow time after time take at most half of it, which leaves the rest to the
 * backlog and to the shop. A longer gap begins only once a pass has read far enough ahead for it.
 * Returns the gap that follows this pass. */
static int64_t adapt_gap(struct watcher *watcher, int64_t took_ms)
{
    int64_t gap_ms = MAX(watcher->config->every_ms, 2 * MIN(took_ms, watcher->last_pass_took_ms));
    int64_t old_gap_ms = atomic_exchange(&watcher->gap_ms, gap_ms);

    watcher->last_pass_took_ms = took_ms;
    return MIN(gap_ms, old_gap_ms);
}

void pass_run(struct source_thread *thread)
{
    struct watcher *watcher = watcher_of(thread);
    struct pass pass = {.thread = thread};
    struct instant began = {clock_wall_us(), clock_steady_us()};
    bool has_read = read_shards(&pass);
    int64_t took_ms = (clock_steady_us() - began.steady_us) / 1000;
    int64_t gap_ms = MIN(watcher->config->every_ms, RETRY_MS_MAX);

    if (has_read) {
        gap_ms = adapt_gap(watcher, took_ms);
        report(watcher, (struct watch_pass){began.wall_us / 1000, took_ms, .rows = pass.rows});
    }
    watcher->next_pass_us = MAX(began.steady_us + gap_ms * 1000, clock_steady_us());
    source_end_round(&watcher->worker, has_read);
}
