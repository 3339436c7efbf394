/* A running watch. Its rows take one of two ways to watch_fire():
 *
 *     pass.c ───► the schedule ───► firing.c       rows that are due soon, or were a moment ago
 *     backlog.c ──────────────────► firing.c       older rows, at `rate`
 *
 * One thread makes the passes and works off the backlog. The other only fires what the schedule
 * has, so a slow scan makes no row late.
 *
 * Times here are values of `at`, so `after` has been taken off them.
 *
 * Invariants:
 * - A row fires only after a reading that began once it was due by the database's clock.
 * - Nothing here needs to survive a failure: a row that is dropped is found by a later pass. */
#ifndef LAPSE_SOURCE_WATCH_WATCHER_H
#define LAPSE_SOURCE_WATCH_WATCHER_H

#include "core/source/watch.h"
#include "source/watch/scan.h"
#include "source/watch/schedule.h"
#include "source/worker.h"

enum watcher_thread {
    THREAD_SCANNING,
    THREAD_FIRING
};

struct watched_shard {
    struct key_types types;
    bool is_described;
    bool needs_sweep; /* It has older rows than a pass may fire, or more than a pass reads. */
    bool has_backlog; /* Some of those are known not to have fired. */
    int64_t all_seen_since_ms; /* On the engine's clock. */
};

/* The walk through one shard's backlog. */
struct sweep {
    bool is_under_way;
    size_t shard;
    struct watch_scan scan;
    int64_t began_at_ms; /* On the engine's clock. */
    struct arena arena;
    row_key_vector unfired; /* What is left of the last page. */
    int64_t last_event;     /* Of those that it has fired. */
    int64_t next_us;
};

struct watcher {
    struct source_worker worker;
    const struct watch_config *config;
    atomic_llong lag_ms; /* How far the database's clock, or the engine's, is behind the wall's. */
    atomic_llong gap_ms; /* Between passes: `every`, or more if they are slow. */

    /* Under the worker's mutex. */
    struct schedule schedule;
    struct watch_pass pass;
    bool has_new_pass;

    /* The scanning thread's. */
    struct watched_shard *shards;
    int64_t offset_minutes, next_pass_us, last_pass_took_ms;
    size_t first_shard; /* Of the next pass. */
    struct sweep sweep;
};

extern const struct source_type watch_type;

static inline struct watcher *watcher_of(const struct source_thread *thread)
{
    return (struct watcher *)thread->worker;
}

/* The `at` of a row that falls due now, by the slowest of the clocks. */
static inline int64_t watcher_now_ms(struct watcher *watcher)
{
    return clock_wall_us() / 1000 - atomic_load(&watcher->lag_ms) - watcher->config->after_ms;
}

/* A pass schedules the rows that are due within this long, before or after now. */
static inline int64_t watcher_reach_ms(struct watcher *watcher)
{
    return 2 * atomic_load(&watcher->gap_ms);
}

/* source_fail(), with the shard's name. An empty message is no error. */
void watcher_fail(struct watcher *watcher, size_t shard, const struct error *error);

/* Add rows of one shard to the schedule. */
void watcher_schedule(struct watcher *watcher, const struct row_key *keys, size_t count);

/* Read a scan's next page, and take out the rows that have fired. */
bool watcher_read_page(struct source_thread *thread, size_t shard, struct watch_scan *scan,
                       struct watch_page *page, struct arena *arena);

/* In pass.c. */
void pass_run(struct source_thread *thread);

/* In backlog.c: do a little, and return when to do more. */
int64_t backlog_step(struct source_thread *thread);
void backlog_drop_sweep(struct sweep *sweep);

/* In firing.c. */
int64_t firing_step(struct source_thread *thread);

/* Read the rows again, and fire those that are due. The others go back to the schedule, unless they
 * have gone. Returns the number of the last event, or ABSENT after any failure. */
int64_t firing_run(struct source_thread *thread, const struct row_key *keys, size_t count);

#endif
