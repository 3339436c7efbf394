#include "engine/engine.h"

#include <stdlib.h>
#include <uv.h>

#include "base/invariant.h"
#include "base/memory.h"

/* Bounds how long a step of the wall clock can go unnoticed. */
#define SLEEP_MS_MAX 100

/* The wheel's milliseconds begin this long after the wall clock's. */
#define PHASE_LAG_US 20

struct hosted_space {
    struct space space; /* Used only by its worker's thread. */
    struct worker *worker;
    struct hosted_space *next;  /* Of the same worker. */
    struct space_report report; /* Under the mutex. */
    atomic_llong clock_step_ms; /* Apart from the report, since it changes between batches. */

    /* How the first batch went. These do not change once `first_steps` is posted. */
    bool failed_at_first, fatal;
    struct error first_error;
};

struct worker {
    struct engine *engine;
    uv_thread_t thread;
    uv_cond_t wakeup;

    /* Used only by its own thread. */
    struct runtime runtime;
    struct hosted_space *hosted_spaces;
    int64_t phase_us;

    /* Under the mutex. */
    struct list inbox;
    bool some_abandoned;
};

struct engine {
    struct hosted_space *hosted_spaces;
    struct worker **workers;
    size_t space_count, worker_count, started_count;
    uv_sem_t first_steps;

    uv_mutex_t mutex; /* Also guards every mailbox. */
    bool stopping;
};

/* A worker's thread */

/* The steady clock is shifted to tick with the wall clock. Otherwise the wheel, which counts whole
 * milliseconds, would wake for a deadline up to a millisecond late. */
static struct instant read_clocks(struct runtime *runtime)
{
    int64_t wall_us = clock_wall_us();

    return (struct instant){wall_us, clock_steady_us() +
                                         OWNER_OF(runtime, struct worker, runtime)->phase_us};
}

static bool has_work(const struct worker *worker)
{
    for (const struct hosted_space *hosted = worker->hosted_spaces; hosted != NULL;
         hosted = hosted->next) {
        if (space_has_work(&hosted->space)) {
            return true;
        }
    }
    return false;
}

/* Call with the mutex held. */
static void sleep_until_needed(struct worker *worker)
{
    if (!list_is_empty(&worker->inbox) || worker->some_abandoned || has_work(worker)) {
        return;
    }
    struct wheel *wheel = &worker->runtime.wheel;
    int64_t wake_us = wheel_next_ms(wheel, wheel->now_ms + SLEEP_MS_MAX) * 1000;
    int64_t sleep_us = wake_us - read_clocks(&worker->runtime).steady_us;
    if (sleep_us > 0) {
        uv_cond_timedwait(&worker->wakeup, &worker->engine->mutex, (uint64_t)sleep_us * 1000);
    }
}

static void admit(struct runtime *runtime)
{
    struct worker *worker = OWNER_OF(runtime, struct worker, runtime);
    struct list arrived;

    list_init(&arrived);
    uv_mutex_lock(&worker->engine->mutex);
    list_splice(&arrived, &worker->inbox);
    uv_mutex_unlock(&worker->engine->mutex);

    wheel_advance(&runtime->wheel, read_clocks(runtime).steady_us / 1000);
    for (struct list *link; (link = list_take(&arrived)) != NULL;) {
        struct job *job = job_of(link);
        space_submit(&worker->engine->hosted_spaces[job->space].space, job);
    }
}

/* Wait for something to do, and pass it to the spaces. False when it is time to stop. */
static bool receive(struct worker *worker)
{
    struct engine *engine = worker->engine;

    uv_mutex_lock(&engine->mutex);
    if (!engine->stopping) {
        sleep_until_needed(worker);
    }
    bool stopping = engine->stopping, some_abandoned = worker->some_abandoned;
    worker->some_abandoned = false;
    uv_mutex_unlock(&engine->mutex);

    admit(&worker->runtime);
    struct instant now = read_clocks(&worker->runtime);
    for (struct hosted_space *hosted = worker->hosted_spaces; hosted != NULL;
         hosted = hosted->next) {
        space_update_timer(&hosted->space, now);
        atomic_store(&hosted->clock_step_ms, hosted->space.clock.step_us / 1000);
        if (some_abandoned) {
            long_poll_release_abandoned(&hosted->space.polls);
        }
    }
    return !stopping;
}

/* Call with the mutex held. */
static void return_job(struct job *job)
{
    struct mailbox *mailbox = job->mailbox;

    if (list_is_empty(&mailbox->jobs)) {
        mailbox->wake(mailbox); /* Safe before the append: collecting needs the mutex. */
    }
    list_append(&mailbox->jobs, &job->link);
}

static void step(struct worker *worker, struct hosted_space *hosted)
{
    space_step(&hosted->space);

    uv_mutex_lock(&worker->engine->mutex);
    hosted->report = hosted->space.report;
    for (struct list *link; (link = list_take(&worker->runtime.finished)) != NULL;) {
        return_job(job_of(link));
    }
    uv_mutex_unlock(&worker->engine->mutex);
}

static void take_first_steps(struct worker *worker)
{
    const struct store *store = worker->runtime.store;

    for (struct hosted_space *hosted = worker->hosted_spaces; hosted != NULL;
         hosted = hosted->next) {
        step(worker, hosted);
        hosted->failed_at_first = !hosted->space.report.ready;
        hosted->fatal =
            hosted->failed_at_first && (!store_is_shared(store) || store->misconfigured);
        hosted->first_error = hosted->space.error;
    }
    uv_sem_post(&worker->engine->first_steps);
}

static void run(void *argument)
{
    struct worker *worker = argument;

    take_first_steps(worker);
    while (receive(worker)) {
        for (struct hosted_space *hosted = worker->hosted_spaces; hosted != NULL;
             hosted = hosted->next) {
            if (space_has_work(&hosted->space)) {
                step(worker, hosted);
            }
        }
    }
    for (struct hosted_space *hosted = worker->hosted_spaces;
         hosted != NULL && space_stop(&hosted->space);) {
        hosted = hosted->next;
    }
}

/* Opening and closing */

static struct worker *worker_for(struct engine *engine, struct store *store)
{
    for (size_t i = 0; i < engine->worker_count; i++) {
        if (engine->workers[i]->runtime.store == store) {
            return engine->workers[i];
        }
    }
    struct worker *worker = engine->workers[engine->worker_count++] = memory_new(sizeof *worker);
    worker->engine = engine;
    worker->runtime = (struct runtime){
        .store = store, .now = read_clocks, .admit = admit, .random = random_new()};
    struct instant now = read_clocks(&worker->runtime);
    worker->phase_us = (now.wall_us - now.steady_us - PHASE_LAG_US) % 1000;
    wheel_init(&worker->runtime.wheel, read_clocks(&worker->runtime).steady_us / 1000);
    list_init(&worker->runtime.finished);
    list_init(&worker->inbox);
    INVARIANT(uv_cond_init(&worker->wakeup) == 0);
    return worker;
}

static void add_space(struct engine *engine, struct space_settings settings)
{
    struct hosted_space *hosted = &engine->hosted_spaces[engine->space_count++];
    struct worker *worker = hosted->worker = worker_for(engine, settings.store);
    struct hosted_space **last = &worker->hosted_spaces;

    while (*last != NULL) {
        last = &(*last)->next;
    }
    *last = hosted;
    space_init(&hosted->space, &worker->runtime, settings);
}

static bool start_workers(struct engine *engine, struct error *error)
{
    for (; engine->started_count < engine->worker_count; engine->started_count++) {
        struct worker *worker = engine->workers[engine->started_count];
        int status = uv_thread_create(&worker->thread, run, worker);
        if (status != 0) {
            return error_set(error, "cannot start the engine's thread: %s", uv_strerror(status));
        }
    }
    for (size_t i = 0; i < engine->worker_count; i++) {
        uv_sem_wait(&engine->first_steps);
    }
    return true;
}

static bool check_first_steps(const struct engine *engine, struct error *error)
{
    const struct hosted_space *end = engine->hosted_spaces + engine->space_count, *failed = NULL;
    size_t failures = 0;

    for (const struct hosted_space *hosted = engine->hosted_spaces; hosted < end; hosted++) {
        failures += hosted->failed_at_first;
        failed = failed == NULL && hosted->fatal ? hosted : failed;
    }
    if (failed != NULL || failures == engine->space_count) {
        failed = failed != NULL ? failed : engine->hosted_spaces;
        return error_set(error, "namespace %.*s: %s", TEXT_ARGS(failed->space.settings.name),
                         failed->first_error.message);
    }
    for (const struct hosted_space *hosted = engine->hosted_spaces; hosted < end; hosted++) {
        if (hosted->failed_at_first) {
            space_log_failure(hosted->space.settings.name, &hosted->first_error);
        }
    }
    return true;
}

struct engine *engine_open(const struct space_settings *spaces, size_t count, struct error *error)
{
    struct engine *engine = memory_new(sizeof *engine);

    INVARIANT(uv_mutex_init(&engine->mutex) == 0 && uv_sem_init(&engine->first_steps, 0) == 0);
    engine->hosted_spaces = memory_new(count * sizeof *engine->hosted_spaces);
    engine->workers = memory_new(count * sizeof(struct worker *));
    for (size_t i = 0; i < count; i++) {
        add_space(engine, spaces[i]);
    }
    if (!start_workers(engine, error) || !check_first_steps(engine, error)) {
        engine_close(engine);
        return NULL;
    }
    return engine;
}

void engine_close(struct engine *engine)
{
    uv_mutex_lock(&engine->mutex);
    engine->stopping = true;
    uv_mutex_unlock(&engine->mutex);
    for (size_t i = 0; i < engine->worker_count; i++) {
        uv_cond_signal(&engine->workers[i]->wakeup);
    }
    for (size_t i = 0; i < engine->worker_count; i++) {
        if (i < engine->started_count) {
            uv_thread_join(&engine->workers[i]->thread);
        }
        uv_cond_destroy(&engine->workers[i]->wakeup);
        free(engine->workers[i]);
    }
    uv_sem_destroy(&engine->first_steps);
    uv_mutex_destroy(&engine->mutex);
    free(engine->workers);
    free(engine->hosted_spaces);
    free(engine);
}

/* Any thread */

/* A job for a failing database is refused here, since its worker may be blocked for a whole
 * timeout. Call with the mutex held. */
static void route_jobs(struct engine *engine, struct list *jobs)
{
    for (struct list *link; (link = list_take(jobs)) != NULL;) {
        struct job *job = job_of(link);
        struct hosted_space *hosted = &engine->hosted_spaces[job->space];
        if (!hosted->report.ready && store_is_shared(hosted->space.settings.store)) {
            job->outcome = OUTCOME_STORE_UNAVAILABLE;
            return_job(job);
            continue;
        }
        if (list_is_empty(&hosted->worker->inbox)) {
            uv_cond_signal(&hosted->worker->wakeup);
        }
        list_append(&hosted->worker->inbox, link);
    }
}

void engine_submit(struct engine *engine, struct list *jobs)
{
    struct worker *first = engine->workers[0];

    uv_mutex_lock(&engine->mutex);
    if (engine->worker_count > 1 || store_is_shared(first->runtime.store)) {
        route_jobs(engine, jobs);
        uv_mutex_unlock(&engine->mutex);
        return;
    }
    list_splice(&first->inbox, jobs);
    uv_mutex_unlock(&engine->mutex);
    uv_cond_signal(&first->wakeup);
}

void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs)
{
    uv_mutex_lock(&engine->mutex);
    list_splice(jobs, &mailbox->jobs);
    uv_mutex_unlock(&engine->mutex);
}

void engine_abandon(struct engine *engine, struct job *job)
{
    struct worker *worker = engine->hosted_spaces[job->space].worker;

    atomic_store(&job->abandoned, true);
    uv_mutex_lock(&engine->mutex);
    worker->some_abandoned = true;
    uv_mutex_unlock(&engine->mutex);
    uv_cond_signal(&worker->wakeup);
}

struct space_report engine_report(struct engine *engine, size_t space)
{
    uv_mutex_lock(&engine->mutex);
    struct space_report report = engine->hosted_spaces[space].report;
    uv_mutex_unlock(&engine->mutex);
    report.clock_step_ms = atomic_load(&engine->hosted_spaces[space].clock_step_ms);
    return report;
}

bool engine_is_paused(struct engine *engine, size_t space, struct text subscription)
{
    uv_mutex_lock(&engine->mutex);
    const struct subscription_report *found =
        report_find(&engine->hosted_spaces[space].report, subscription);
    bool paused = found != NULL && found->paused;
    uv_mutex_unlock(&engine->mutex);
    return paused;
}
