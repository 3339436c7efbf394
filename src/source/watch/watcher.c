#include "source/watch/watcher.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/shards.h"

void watcher_fail(struct watcher *watcher, size_t shard, const struct error *error)
{
    if (error->message[0] != '\0') {
        struct error named = *error;
        shards_blame(watcher->config->shards.at[shard], &named);
        source_fail(&watcher->worker, "%s", named.message);
    }
}

void watcher_schedule(struct watcher *watcher, const struct row_key *keys, size_t count)
{
    uv_mutex_lock(&watcher->worker.mutex);
    schedule_add(&watcher->schedule, keys, count);
    uv_mutex_unlock(&watcher->worker.mutex);
    source_wake(&watcher->worker.threads[THREAD_FIRING]);
}

/* Pages */

struct sighting_job {
    struct job job;
    VECTOR_OF(struct watch_sighting) sightings;
};

static enum outcome decide_sightings(struct job *job, struct batch *batch)
{
    struct sighting_job *sighting = OWNER_OF(job, struct sighting_job, job);

    return watch_sight(&batch->txn, sighting->sightings.at, sighting->sightings.count);
}

/* Only a row that is due can have fired, so a pass that is ahead asks the engine nothing. */
static bool drop_fired(struct source_thread *thread, row_key_vector *keys, struct arena *arena)
{
    const struct watch_config *config = watcher_of(thread)->config;
    struct sighting_job job = {.job.decide = decide_sightings};
    int64_t now_ms = watcher_now_ms(watcher_of(thread));
    size_t kept = 0;

    for (const struct row_key *key = keys->at; key < keys->at + keys->count; key++) {
        if (key->at_ms <= now_ms) {
            *ARENA_PUSH(arena, job.sightings) = (struct watch_sighting){
                .row = {text_of(config->source.name), config->shards.at[key->shard],
                        text_of(key->id), key->at_ms}};
        }
    }
    if (job.sightings.count == 0) {
        return true;
    }
    source_run_jobs(thread, &job.job, 1, 0);
    for (size_t i = 0, sighted = 0; i < keys->count; i++) {
        if (keys->at[i].at_ms > now_ms || !job.sightings.at[sighted++].has_fired) {
            keys->at[kept++] = keys->at[i];
        }
    }
    keys->count = kept;
    return job.job.outcome == OUTCOME_OK;
}

bool watcher_read_page(struct source_thread *thread, size_t shard, struct watch_scan *scan,
                       struct watch_page *page, struct arena *arena)
{
    struct watcher *watcher = watcher_of(thread);
    struct watch_table table = {watcher->config, thread->database, shard};
    struct error error;

    if (!watch_scan_read(&table, scan, page, arena, &error)) {
        watcher->shards[shard].is_described = false;
        watcher_fail(watcher, shard, &error);
        return false;
    }
    watcher_fail(watcher, shard, &page->row_error);
    return page->keys.count == 0 || drop_fired(thread, &page->keys, arena);
}

/* The source's type */

static int64_t scanning_step(struct source_thread *thread)
{
    struct watcher *watcher = watcher_of(thread);

    if (thread->is_resuming) {
        backlog_drop_sweep(&watcher->sweep);
        watcher->next_pass_us = 0;
    }
    if (clock_steady_us() >= watcher->next_pass_us) {
        pass_run(thread);
    }
    int64_t backlog_us = backlog_step(thread);
    return MIN(backlog_us, watcher->next_pass_us);
}

static void publish(struct source_status *status, const struct watch *watch)
{
    atomic_store(&status->paused, watch->paused);
    atomic_store(&status->fired, watch->fired);
    atomic_store(&status->cancelled, watch->cancelled);
    atomic_store(&status->moved, watch->moved);
    atomic_store(&status->has_backlog, watch->pass.has_backlog);
    atomic_store(&status->last_pass_at_s, watch->pass.began_at_ms / SECOND_MS);
    atomic_store(&status->last_pass_rows, watch->pass.rows);
}

static enum outcome claim(struct source_worker *worker, struct txn *txn, struct source_claim *claim,
                          struct verdict *verdict)
{
    struct watcher *watcher = (struct watcher *)worker;

    uv_mutex_lock(&worker->mutex);
    struct watch_claim with_pass = {*claim, watcher->has_new_pass ? &watcher->pass : NULL,
                                    watcher->config->statement != NULL};
    enum outcome outcome = watch_claim(txn, &with_pass, verdict);
    watcher->has_new_pass &= outcome != OUTCOME_OK;
    uv_mutex_unlock(&worker->mutex);

    claim->is_held = with_pass.claim.is_held;
    if (outcome == OUTCOME_OK) {
        publish(&worker->source->status, (const struct watch *)verdict->record);
    }
    return outcome;
}

static void open_watcher(struct source_worker *worker)
{
    struct watcher *watcher = (struct watcher *)worker;
    const struct watch_config *config = (const struct watch_config *)worker->source;

    watcher->config = config;
    watcher->shards = memory_new(config->shards.count * sizeof *watcher->shards);
    atomic_init(&watcher->gap_ms, config->every_ms);
    schedule_open(&watcher->schedule, config->shards.count);
}

static void close_watcher(struct source_worker *worker)
{
    struct watcher *watcher = (struct watcher *)worker;

    backlog_drop_sweep(&watcher->sweep);
    schedule_close(&watcher->schedule);
    free(watcher->shards);
}

const struct source_type watch_type = {
    "watch",
    sizeof(struct watch_config),
    watch_settings,
    watch_configure,
    sizeof(struct watcher),
    open_watcher,
    close_watcher,
    {[THREAD_SCANNING] = scanning_step, [THREAD_FIRING] = firing_step},
    claim,
};
