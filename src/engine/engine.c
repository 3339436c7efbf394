#include "engine/engine.h"

#include <stdlib.h>
#include <uv.h>

#include "base/bell.h"
#include "base/invariant.h"
#include "base/memory.h"

/* The longest sleep, and so the longest that a stepped wall clock goes unnoticed. */
#define SLEEP_MS_MAX 100

/* How far the wheel's milliseconds are set to begin after the wall clock's. */
#define PHASE_LAG_US 20

struct engine {
    /* The engine thread's alone. */
    struct workshop workshop;
    struct space *spaces;
    size_t space_count;
    int64_t phase_us;

    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t wakeup;

    /* Under the mutex, as is every mailbox. */
    struct list inbox;
    struct space_report *reports;
    bool some_abandoned, stopping;
};

/* The steady clock is shifted to tick with the wall clock. Otherwise the wheel, which counts whole
 * milliseconds, would wake for a deadline up to a millisecond late. */
static struct instant read_clocks(struct workshop *workshop)
{
    int64_t wall_us = clock_wall_us();

    return (struct instant){wall_us, clock_steady_us() +
                                         OWNER_OF(workshop, struct engine, workshop)->phase_us};
}

static bool has_work(const struct engine *engine)
{
    for (size_t i = 0; i < engine->space_count; i++) {
        if (space_has_work(&engine->spaces[i])) {
            return true;
        }
    }
    return false;
}

/* Call with the mutex held. */
static void sleep_until_needed(struct engine *engine)
{
    if (!list_is_empty(&engine->inbox) || engine->some_abandoned || has_work(engine)) {
        return;
    }
    struct wheel *wheel = &engine->workshop.wheel;
    int64_t wake_us = wheel_next_ms(wheel, wheel->now_ms + SLEEP_MS_MAX) * 1000;
    int64_t sleep_us = wake_us - read_clocks(&engine->workshop).steady_us;
    if (sleep_us > 0) {
        uv_cond_timedwait(&engine->wakeup, &engine->mutex, (uint64_t)sleep_us * 1000);
    }
}

/* Wait for something to do, and pass it to the spaces. False when it is time to stop. */
static bool receive(struct engine *engine)
{
    struct list arrived;

    list_init(&arrived);
    uv_mutex_lock(&engine->mutex);
    if (!engine->stopping) {
        sleep_until_needed(engine);
    }
    bool stopping = engine->stopping, some_abandoned = engine->some_abandoned;
    engine->some_abandoned = false;
    list_splice(&arrived, &engine->inbox);
    uv_mutex_unlock(&engine->mutex);

    struct instant now = read_clocks(&engine->workshop);
    wheel_advance(&engine->workshop.wheel, now.steady_us / 1000);
    for (struct list *link; (link = list_take(&arrived)) != NULL;) {
        struct job *job = OWNER_OF(link, struct job, link);
        space_submit(&engine->spaces[job->space], job);
    }
    for (size_t i = 0; i < engine->space_count; i++) {
        space_watch_clock(&engine->spaces[i], now);
        if (some_abandoned) {
            space_release_abandoned(&engine->spaces[i]);
        }
    }
    return !stopping;
}

static void step(struct engine *engine, size_t space)
{
    space_step(&engine->spaces[space]);

    uv_mutex_lock(&engine->mutex);
    engine->reports[space] = engine->spaces[space].report;
    for (struct list *link; (link = list_take(&engine->workshop.finished)) != NULL;) {
        struct mailbox *mailbox = OWNER_OF(link, struct job, link)->mailbox;
        if (list_is_empty(&mailbox->jobs)) {
            mailbox->ring(mailbox); /* Its owner cannot look, or leave, until we unlock. */
        }
        list_append(&mailbox->jobs, link);
    }
    uv_mutex_unlock(&engine->mutex);
}

static void run(void *argument)
{
    struct engine *engine = argument;

    while (receive(engine)) {
        for (size_t i = 0; i < engine->space_count; i++) {
            if (space_has_work(&engine->spaces[i])) {
                step(engine, i);
            }
        }
    }
}

static void engine_free(struct engine *engine)
{
    uv_cond_destroy(&engine->wakeup);
    uv_mutex_destroy(&engine->mutex);
    free(engine->reports);
    free(engine->spaces);
    free(engine);
}

struct engine *engine_open(struct store *store, const struct space_settings *spaces, size_t count,
                           struct error *error)
{
    struct engine *engine = memory_new(sizeof *engine);

    engine->workshop =
        (struct workshop){.store = store, .now = read_clocks, .random = random_new()};
    struct instant now = read_clocks(&engine->workshop);
    engine->phase_us = (now.wall_us - now.steady_us - PHASE_LAG_US) % 1000;
    wheel_init(&engine->workshop.wheel, read_clocks(&engine->workshop).steady_us / 1000);
    list_init(&engine->workshop.finished);
    list_init(&engine->inbox);
    INVARIANT(uv_mutex_init(&engine->mutex) == 0 && uv_cond_init(&engine->wakeup) == 0);
    engine->spaces = memory_new(count * sizeof *engine->spaces);
    engine->reports = memory_new(count * sizeof *engine->reports);
    engine->space_count = count;

    for (size_t i = 0; i < count; i++) {
        space_init(&engine->spaces[i], &engine->workshop, spaces[i]);
        step(engine, i);
        if (!engine->reports[i].ready) {
            error_set(error, "namespace %.*s: %s", TEXT_ARGS(spaces[i].name),
                      engine->spaces[i].error.message);
            engine_free(engine);
            return NULL;
        }
    }
    int status = uv_thread_create(&engine->thread, run, engine);
    if (status != 0) {
        error_set(error, "cannot start the engine's thread: %s", uv_strerror(status));
        engine_free(engine);
        return NULL;
    }
    return engine;
}

static void unlock_and_wake(struct engine *engine)
{
    uv_mutex_unlock(&engine->mutex);
    uv_cond_signal(&engine->wakeup);
}

void engine_close(struct engine *engine)
{
    uv_mutex_lock(&engine->mutex);
    engine->stopping = true;
    unlock_and_wake(engine);
    uv_thread_join(&engine->thread);
    engine_free(engine);
}

void engine_submit(struct engine *engine, struct list *jobs)
{
    uv_mutex_lock(&engine->mutex);
    list_splice(&engine->inbox, jobs);
    unlock_and_wake(engine);
}

void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs)
{
    uv_mutex_lock(&engine->mutex);
    list_splice(jobs, &mailbox->jobs);
    uv_mutex_unlock(&engine->mutex);
}

struct doorstep {
    struct mailbox mailbox;
    struct bell bell;
};

static void ring_doorstep(struct mailbox *mailbox)
{
    bell_ring(&OWNER_OF(mailbox, struct doorstep, mailbox)->bell);
}

enum outcome engine_run(struct engine *engine, struct job *job)
{
    struct doorstep doorstep;
    struct list jobs;

    mailbox_init(&doorstep.mailbox, ring_doorstep);
    bell_open(&doorstep.bell);
    job->mailbox = &doorstep.mailbox;
    list_init(&jobs);
    list_append(&jobs, &job->link);
    engine_submit(engine, &jobs);
    while (list_take(&jobs) == NULL) {
        bell_wait(&doorstep.bell, SECOND_MS * 1000);
        engine_collect(engine, &doorstep.mailbox, &jobs);
    }
    bell_close(&doorstep.bell);
    job->mailbox = NULL;
    return job->outcome;
}

void engine_abandon(struct engine *engine, struct job *job)
{
    atomic_store(&job->abandoned, true);
    uv_mutex_lock(&engine->mutex);
    engine->some_abandoned = true;
    unlock_and_wake(engine);
}

struct space_report engine_report(struct engine *engine, size_t space)
{
    uv_mutex_lock(&engine->mutex);
    struct space_report report = engine->reports[space];
    uv_mutex_unlock(&engine->mutex);
    return report;
}
