/* Firing: the rows that are due are read again, shard by shard, and then decided in one commit. */
#include "source/watch/reread.h"
#include "source/watch/watcher.h"

#define ROUND_ROWS_MAX 250
#define RETRY_MS       250
#define SLEEP_US_MAX   1000000 /* The wall clock may be stepped meanwhile. */

struct firing_job {
    struct job job;
    struct row_key key;
    struct watch_reading reading;
    int64_t slowest_now_ms; /* Of the database's clock and the engine's. */
    int64_t last_event;
};

struct round {
    struct source_thread *thread;
    struct arena arena;
    VECTOR_OF(struct firing_job) jobs;
    row_key_vector unfired; /* They go back to the schedule. */
    bool has_failed;
};

static size_t count_in_first_shard(const struct row_key *keys, size_t count)
{
    size_t same = 1;

    while (same < count && keys[same].shard == keys[0].shard) {
        same++;
    }
    return same;
}

static void put_back(struct round *round, const struct row_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *ARENA_PUSH(&round->arena, round->unfired) = keys[i];
    }
}

static enum outcome decide_firing(struct job *job, struct batch *batch)
{
    struct firing_job *firing = OWNER_OF(job, struct firing_job, job);

    firing->reading.row.id = text_of(firing->key.id);
    enum outcome outcome = watch_fire(&batch->txn, &firing->reading);
    firing->slowest_now_ms = MIN(firing->slowest_now_ms, batch->txn.now_ms);
    firing->last_event = batch->txn.totals.events_made;
    return outcome;
}

static void add_job(struct round *round, const struct row_key *key,
                    const struct watch_reread *reread)
{
    const struct watch_config *config = watcher_of(round->thread)->config;
    int64_t at_ms = reread->payload.at ? reread->at_ms : key->at_ms;
    struct firing_job *firing = ARENA_PUSH(&round->arena, round->jobs);

    *firing = (struct firing_job){
        .job.decide = decide_firing,
        .key = *key,
        .reading = {{text_of(config->source.name), config->shards.at[key->shard], .at_ms = at_ms},
                    .due_at_ms = at_ms + config->after_ms,
                    .payload = reread->payload,
                    .has_moved = at_ms != key->at_ms,
                    .is_early = at_ms + config->after_ms > reread->database_now_ms},
        .slowest_now_ms = reread->database_now_ms,
    };
    firing->key.at_ms = at_ms;
}

/* The shard's other rows wait too. */
static void retry_later(struct round *round, const struct row_key *keys, size_t count)
{
    struct watcher *watcher = watcher_of(round->thread);

    round->has_failed = true;
    uv_mutex_lock(&watcher->worker.mutex);
    watcher->schedule.shards[keys[0].shard].not_before_ms = watcher_now_ms(watcher) + RETRY_MS;
    uv_mutex_unlock(&watcher->worker.mutex);
    put_back(round, keys, count);
}

static void reread_shard(struct round *round, const struct row_key *keys, size_t count)
{
    struct watcher *watcher = watcher_of(round->thread);
    struct watch_table table = {watcher->config, round->thread->database, keys[0].shard};
    struct watch_reread *rereads = ARENA_NEW(&round->arena, struct watch_reread, count);
    struct error row_error = {""}, error;

    if (!watch_reread_all(&table, keys, count, rereads, &row_error, &round->arena, &error)) {
        watcher_fail(watcher, table.shard, &error);
        retry_later(round, keys, count);
        return;
    }
    watcher_fail(watcher, table.shard, &row_error);
    for (size_t i = 0; i < count; i++) {
        if (!rereads[i].is_unusable) {
            add_job(round, &keys[i], &rereads[i]);
        }
    }
}

/* If the row had not moved, one of the clocks is further behind than was known. */
static void put_back_early(struct round *round, const struct firing_job *firing,
                           int64_t began_at_ms)
{
    struct watcher *watcher = watcher_of(round->thread);

    if (!firing->reading.has_moved) {
        atomic_store(&watcher->lag_ms,
                     MAX(atomic_load(&watcher->lag_ms), began_at_ms - firing->slowest_now_ms));
    }
    if (firing->key.at_ms <= watcher_now_ms(watcher) + watcher_reach_ms(watcher)) {
        put_back(round, &firing->key, 1);
    }
}

/* Returns the number of the last event. */
static int64_t decide_all(struct round *round, int64_t began_at_ms)
{
    int64_t last_event = 0;

    if (round->jobs.count > 0) {
        source_run_jobs(round->thread, &round->jobs.at[0].job, round->jobs.count,
                        sizeof *round->jobs.at);
    }
    for (size_t i = 0; i < round->jobs.count; i++) {
        const struct firing_job *firing = &round->jobs.at[i];
        if (firing->job.outcome != OUTCOME_OK || firing->reading.result == WATCH_HALTED) {
            retry_later(round, &firing->key, 1);
        } else if (firing->reading.result == WATCH_EARLY) {
            put_back_early(round, firing, began_at_ms);
        } else if (firing->reading.result == WATCH_FIRED) {
            last_event = firing->last_event;
        }
    }
    return last_event;
}

/* Rows that were read already must not wait for a server that has begun to fail. */
static void reread_all(struct round *round, const struct row_key *keys, size_t count)
{
    size_t done = 0;

    for (size_t same; done < count && !round->has_failed; done += same) {
        same = count_in_first_shard(&keys[done], count - done);
        reread_shard(round, &keys[done], same);
    }
    put_back(round, &keys[done], count - done);
}

static void schedule_unfired(const struct round *round)
{
    const row_key_vector *keys = &round->unfired;

    for (size_t done = 0, same; done < keys->count; done += same) {
        same = count_in_first_shard(&keys->at[done], keys->count - done);
        watcher_schedule(watcher_of(round->thread), &keys->at[done], same);
    }
}

int64_t firing_run(struct source_thread *thread, const struct row_key *keys, size_t count)
{
    struct round round = {.thread = thread};
    int64_t began_at_ms = clock_wall_us() / 1000;

    reread_all(&round, keys, count);
    int64_t last_event = decide_all(&round, began_at_ms);
    schedule_unfired(&round);
    arena_free(&round.arena);
    return round.has_failed ? ABSENT : last_event;
}

/* A row that has waited for longer than a pass reaches back is left to the backlog. */
int64_t firing_step(struct source_thread *thread)
{
    struct watcher *watcher = watcher_of(thread);
    int64_t now_ms = watcher_now_ms(watcher);
    struct row_key keys[ROUND_ROWS_MAX];

    uv_mutex_lock(&watcher->worker.mutex);
    schedule_drop(&watcher->schedule, now_ms - watcher_reach_ms(watcher));
    size_t count = schedule_take(&watcher->schedule, now_ms, keys, COUNT_OF(keys));
    int64_t next_ms = schedule_next_ms(&watcher->schedule);
    uv_mutex_unlock(&watcher->worker.mutex);

    if (count > 0) {
        firing_run(thread, keys, count);
        return 0;
    }
    if (next_ms == NEVER) {
        return NEVER;
    }
    int64_t wall_ms = next_ms + watcher->config->after_ms + atomic_load(&watcher->lag_ms);
    return clock_steady_us() + MIN(wall_ms * 1000 - clock_wall_us(), SLEEP_US_MAX);
}
