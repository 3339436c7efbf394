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
    struct arena arena; /* Holds what the space's settings point to. */
    struct worker *worker;
    struct list link;           /* Among the worker's spaces. */
    struct space_report report; /* Under the mutex. */
    atomic_llong clock_step_ms; /* Apart from the report, since it changes between batches. */

    /* A change that the worker's thread is to make. It owns these until it posts `changes_made`. */
    struct list change_link;
    void (*change)(struct hosted_space *hosted);
    struct space_settings settings; /* The latest that it was given. */
    struct arena next_arena;        /* Takes the place of `arena`. */

    /* How the first batch went. */
    bool failed_at_first, fatal;
    struct error first_error;
};

struct worker {
    struct engine *engine;
    uv_thread_t thread;
    uv_cond_t wakeup;

    /* Used only by the thread that changes the engine. */
    struct list link;
    size_t space_count;

    /* Used only by its own thread, apart from the runtime's `store`, which never changes. */
    struct runtime runtime;
    struct list spaces;
    int64_t phase_us;

    /* Under the mutex. */
    struct list inbox, changes;
    bool some_abandoned, stopping;
};

struct engine {
    /* Used only by the thread that changes the engine. */
    struct list workers;
    size_t changes_asked;
    uv_sem_t changes_made;

    uv_mutex_t mutex; /* Guards changes to the rest, and every mailbox. */
    struct hosted_space *spaces[SPACE_INDEXES_MAX];
    struct worker *sole_worker; /* If there is only one, and its store is embedded. */
};

static struct hosted_space *hosted_of(struct list *link)
{
    return OWNER_OF(link, struct hosted_space, link);
}

static struct worker *worker_of(struct list *link)
{
    return OWNER_OF(link, struct worker, link);
}

/* A worker's thread */

/* The steady clock is shifted to tick with the wall clock. Otherwise the wheel, which counts whole
 * milliseconds, would wake for a deadline up to a millisecond late. */
static struct instant read_clocks(struct runtime *runtime)
{
    int64_t wall_us = clock_wall_us();

    return (struct instant){wall_us, clock_steady_us() +
                                         OWNER_OF(runtime, struct worker, runtime)->phase_us};
}

/* Call with the mutex held. */
static bool has_work(struct worker *worker)
{
    LIST_EACH (link, &worker->spaces) {
        if (space_has_work(&hosted_of(link)->space)) {
            return true;
        }
    }
    return !list_is_empty(&worker->inbox) || !list_is_empty(&worker->changes) ||
           worker->some_abandoned || worker->stopping;
}

/* Call with the mutex held. */
static void sleep_until_needed(struct worker *worker)
{
    if (has_work(worker)) {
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
        space_submit(&worker->engine->spaces[job->space]->space, job);
    }
}

/* Wait for something to do, and pass it to the spaces. False when it is time to stop. */
static bool receive(struct worker *worker, struct list *changes)
{
    struct engine *engine = worker->engine;

    uv_mutex_lock(&engine->mutex);
    sleep_until_needed(worker);
    bool stopping = worker->stopping, some_abandoned = worker->some_abandoned;
    worker->some_abandoned = false;
    list_splice(changes, &worker->changes);
    uv_mutex_unlock(&engine->mutex);

    admit(&worker->runtime);
    struct instant now = read_clocks(&worker->runtime);
    LIST_EACH (link, &worker->spaces) {
        struct hosted_space *hosted = hosted_of(link);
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

static void step(struct hosted_space *hosted)
{
    struct worker *worker = hosted->worker;

    space_step(&hosted->space);

    uv_mutex_lock(&worker->engine->mutex);
    hosted->report = hosted->space.report;
    for (struct list *link; (link = list_take(&worker->runtime.finished)) != NULL;) {
        return_job(job_of(link));
    }
    uv_mutex_unlock(&worker->engine->mutex);
}

static void open_space(struct hosted_space *hosted)
{
    struct worker *worker = hosted->worker;
    const struct store *store = worker->runtime.store;

    hosted->arena = hosted->next_arena;
    space_init(&hosted->space, &worker->runtime, hosted->settings);
    list_append(&worker->spaces, &hosted->link);
    step(hosted);
    hosted->failed_at_first = !hosted->space.report.ready;
    hosted->fatal = hosted->failed_at_first && (!store_is_shared(store) || store->misconfigured);
    hosted->first_error = hosted->space.error;
}

static void reconfigure_space(struct hosted_space *hosted)
{
    space_reconfigure(&hosted->space, hosted->settings);
    arena_free(&hosted->arena);
    hosted->arena = hosted->next_arena;
    step(hosted);
}

static void close_space(struct hosted_space *hosted)
{
    struct space *space = &hosted->space;

    while (space->report.jobs_waiting > 0 || space->report.polls_waiting > 0) {
        space_end_polls(space);
        step(hosted);
    }
    space_stop(space);
    timer_clear(&space->timer);
    list_remove(&hosted->link);
}

static void make_changes(struct worker *worker, struct list *changes)
{
    for (struct list *link; (link = list_take(changes)) != NULL;) {
        struct hosted_space *hosted = OWNER_OF(link, struct hosted_space, change_link);
        hosted->change(hosted);
        uv_sem_post(&worker->engine->changes_made);
    }
}

static void run(void *argument)
{
    struct worker *worker = argument;
    struct list changes;

    list_init(&changes);
    while (receive(worker, &changes)) {
        make_changes(worker, &changes);
        LIST_EACH (link, &worker->spaces) {
            if (space_has_work(&hosted_of(link)->space)) {
                step(hosted_of(link));
            }
        }
    }
    LIST_EACH (link, &worker->spaces) {
        if (!space_stop(&hosted_of(link)->space)) {
            break; /* Each of the others would wait for the same store. */
        }
    }
}

/* Starting and stopping workers */

static struct worker *worker_new(struct engine *engine, struct store *store)
{
    struct worker *worker = memory_new(sizeof *worker);

    worker->engine = engine;
    worker->runtime = (struct runtime){
        .store = store, .now = read_clocks, .admit = admit, .random = random_new()};
    struct instant now = read_clocks(&worker->runtime);
    worker->phase_us = (now.wall_us - now.steady_us - PHASE_LAG_US) % 1000;
    wheel_init(&worker->runtime.wheel, read_clocks(&worker->runtime).steady_us / 1000);
    list_init(&worker->runtime.finished);
    list_init(&worker->link);
    list_init(&worker->spaces);
    list_init(&worker->inbox);
    list_init(&worker->changes);
    INVARIANT(uv_cond_init(&worker->wakeup) == 0);
    return worker;
}

static void worker_free(struct worker *worker)
{
    list_remove(&worker->link);
    uv_cond_destroy(&worker->wakeup);
    free(worker);
}

static void note_sole_worker(struct engine *engine)
{
    struct list *first = engine->workers.next;
    bool is_sole = first != &engine->workers && first->next == &engine->workers &&
                   !store_is_shared(worker_of(first)->runtime.store);

    uv_mutex_lock(&engine->mutex);
    engine->sole_worker = is_sole ? worker_of(first) : NULL;
    uv_mutex_unlock(&engine->mutex);
}

static struct worker *worker_for(struct engine *engine, struct store *store, struct error *error)
{
    LIST_EACH (link, &engine->workers) {
        if (worker_of(link)->runtime.store == store) {
            return worker_of(link);
        }
    }
    struct worker *worker = worker_new(engine, store);
    int status = uv_thread_create(&worker->thread, run, worker);
    if (status != 0) {
        error_set(error, "cannot start the engine's thread: %s", uv_strerror(status));
        worker_free(worker);
        return NULL;
    }
    list_append(&engine->workers, &worker->link);
    note_sole_worker(engine);
    return worker;
}

static void interrupt_worker(struct worker *worker)
{
    uv_mutex_lock(&worker->engine->mutex);
    worker->stopping = true;
    uv_mutex_unlock(&worker->engine->mutex);
    uv_cond_signal(&worker->wakeup);
}

static void stop_worker(struct worker *worker)
{
    interrupt_worker(worker);
    uv_thread_join(&worker->thread);
    worker_free(worker);
}

/* Adding, changing and removing namespaces */

static void copy_settings(struct hosted_space *hosted, const struct space_settings *settings)
{
    struct space_settings *copy = &hosted->settings;
    struct arena *arena = &hosted->next_arena;

    *arena = (struct arena){0};
    *copy = *settings;
    copy->name = arena_copy(arena, settings->name);
    copy->store_label = arena_copy(arena, text_of(settings->store_label)).at;
    copy->node.record.id = arena_copy(arena, settings->node.record.id);
    copy->node.host = arena_copy(arena, settings->node.host);
    copy->node.settings = node_settings_copy(&settings->node.settings, arena);
}

static void ask(struct hosted_space *hosted, void (*change)(struct hosted_space *hosted))
{
    struct worker *worker = hosted->worker;

    hosted->change = change;
    worker->engine->changes_asked++;
    uv_mutex_lock(&worker->engine->mutex);
    list_append(&worker->changes, &hosted->change_link);
    uv_mutex_unlock(&worker->engine->mutex);
    uv_cond_signal(&worker->wakeup);
}

static void await_changes(struct engine *engine)
{
    for (; engine->changes_asked > 0; engine->changes_asked--) {
        uv_sem_wait(&engine->changes_made);
    }
}

static void set_space(struct engine *engine, size_t index, struct hosted_space *hosted)
{
    uv_mutex_lock(&engine->mutex);
    engine->spaces[index] = hosted;
    uv_mutex_unlock(&engine->mutex);
}

static bool add_space(struct engine *engine, size_t index, const struct space_settings *settings,
                      struct error *error)
{
    struct worker *worker = worker_for(engine, settings->store, error);

    if (worker == NULL) {
        return false;
    }
    struct hosted_space *hosted = memory_new(sizeof *hosted);
    hosted->worker = worker;
    worker->space_count++;
    copy_settings(hosted, settings);
    set_space(engine, index, hosted);
    ask(hosted, open_space);
    return true;
}

static bool add_spaces(struct engine *engine, const struct space_settings *spaces, size_t count,
                       struct error *error)
{
    bool added = true;

    INVARIANT(count <= SPACE_INDEXES_MAX);
    for (size_t i = 0; i < count && added; i++) {
        if (space_is_declared(spaces, count, i) && engine->spaces[i] == NULL) {
            added = add_space(engine, i, &spaces[i], error);
        }
    }
    await_changes(engine);
    return added;
}

static bool blame(const struct hosted_space *hosted, struct error *error)
{
    return error_set(error, "namespace %.*s: %s", TEXT_ARGS(hosted->settings.name),
                     hosted->first_error.message);
}

/* The failures that it lets pass are forgotten, or they would fail a later engine_add_spaces(). */
static bool check_first_steps(struct engine *engine, size_t count, struct error *error)
{
    size_t failures = 0;

    for (size_t i = 0; i < count; i++) {
        if (engine->spaces[i]->fatal) {
            return blame(engine->spaces[i], error);
        }
        failures += engine->spaces[i]->failed_at_first;
    }
    if (failures == count) {
        return blame(engine->spaces[0], error);
    }
    for (size_t i = 0; i < count; i++) {
        struct hosted_space *hosted = engine->spaces[i];
        if (hosted->failed_at_first) {
            space_log_failure(hosted->settings.name, &hosted->first_error);
        }
        hosted->failed_at_first = false;
    }
    return true;
}

struct engine *engine_open(const struct space_settings *spaces, size_t count, struct error *error)
{
    struct engine *engine = memory_new(sizeof *engine);

    INVARIANT(uv_mutex_init(&engine->mutex) == 0 && uv_sem_init(&engine->changes_made, 0) == 0);
    list_init(&engine->workers);
    if (!add_spaces(engine, spaces, count, error) || !check_first_steps(engine, count, error)) {
        engine_close(engine);
        return NULL;
    }
    return engine;
}

bool engine_add_spaces(struct engine *engine, const struct space_settings *spaces, size_t count,
                       struct error *error)
{
    bool added = add_spaces(engine, spaces, count, error);

    for (size_t i = 0; i < count && added; i++) {
        if (engine->spaces[i] != NULL && engine->spaces[i]->failed_at_first) {
            added = blame(engine->spaces[i], error);
        }
    }
    return added;
}

static bool settings_equal(const struct space_settings *a, const struct space_settings *b)
{
    return a->restore_grace_ms == b->restore_grace_ms &&
           a->clock_step_delay_ms == b->clock_step_delay_ms &&
           node_settings_equal(&a->node.settings, &b->node.settings);
}

void engine_update_spaces(struct engine *engine, const struct space_settings *spaces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct hosted_space *hosted = engine->spaces[i];
        if (space_is_declared(spaces, count, i) && !settings_equal(&spaces[i], &hosted->settings)) {
            copy_settings(hosted, &spaces[i]);
            ask(hosted, reconfigure_space);
        }
    }
    await_changes(engine);
}

static void free_space(struct engine *engine, size_t index)
{
    struct hosted_space *hosted = engine->spaces[index];

    set_space(engine, index, NULL);
    arena_free(&hosted->arena);
    free(hosted);
}

/* The worker of an embedded store stays, because engine_submit() may be about to signal it. */
static void stop_idle_workers(struct engine *engine)
{
    LIST_EACH (link, &engine->workers) {
        if (worker_of(link)->space_count == 0 && store_is_shared(worker_of(link)->runtime.store)) {
            stop_worker(worker_of(link));
        }
    }
    note_sole_worker(engine);
}

void engine_remove_other_spaces(struct engine *engine, const struct space_settings *spaces,
                                size_t count)
{
    for (size_t i = 0; i < SPACE_INDEXES_MAX; i++) {
        if (engine->spaces[i] != NULL && !space_is_declared(spaces, count, i)) {
            ask(engine->spaces[i], close_space);
        }
    }
    await_changes(engine);
    for (size_t i = 0; i < SPACE_INDEXES_MAX; i++) {
        if (engine->spaces[i] != NULL && !space_is_declared(spaces, count, i)) {
            engine->spaces[i]->worker->space_count--;
            free_space(engine, i);
        }
    }
    stop_idle_workers(engine);
}

void engine_close(struct engine *engine)
{
    LIST_EACH (link, &engine->workers) {
        interrupt_worker(worker_of(link));
    }
    LIST_EACH (link, &engine->workers) {
        stop_worker(worker_of(link));
    }
    for (size_t i = 0; i < SPACE_INDEXES_MAX; i++) {
        if (engine->spaces[i] != NULL) {
            free_space(engine, i);
        }
    }
    uv_sem_destroy(&engine->changes_made);
    uv_mutex_destroy(&engine->mutex);
    free(engine);
}

/* Any thread */

/* A job for a failing database is refused here, since its worker may be blocked for a whole
 * timeout. Call with the mutex held. */
static void route_jobs(struct engine *engine, struct list *jobs)
{
    for (struct list *link; (link = list_take(jobs)) != NULL;) {
        struct job *job = job_of(link);
        struct hosted_space *hosted = engine->spaces[job->space];
        if (!hosted->report.ready && store_is_shared(hosted->worker->runtime.store)) {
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
    uv_mutex_lock(&engine->mutex);
    struct worker *sole = engine->sole_worker;
    if (sole == NULL) {
        route_jobs(engine, jobs);
        uv_mutex_unlock(&engine->mutex);
        return;
    }
    list_splice(&sole->inbox, jobs);
    uv_mutex_unlock(&engine->mutex);
    uv_cond_signal(&sole->wakeup);
}

void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs)
{
    uv_mutex_lock(&engine->mutex);
    list_splice(jobs, &mailbox->jobs);
    uv_mutex_unlock(&engine->mutex);
}

/* The job may be waiting in its mailbox, and its namespace gone. */
void engine_abandon(struct engine *engine, struct job *job)
{
    atomic_store(&job->abandoned, true);
    uv_mutex_lock(&engine->mutex);
    const struct hosted_space *hosted = engine->spaces[job->space];
    if (hosted != NULL) {
        hosted->worker->some_abandoned = true;
        uv_cond_signal(&hosted->worker->wakeup);
    }
    uv_mutex_unlock(&engine->mutex);
}

struct space_report engine_report(struct engine *engine, size_t space)
{
    uv_mutex_lock(&engine->mutex);
    struct space_report report = engine->spaces[space]->report;
    report.clock_step_ms = atomic_load(&engine->spaces[space]->clock_step_ms);
    uv_mutex_unlock(&engine->mutex);
    return report;
}

bool engine_is_paused(struct engine *engine, size_t space, struct text subscription)
{
    uv_mutex_lock(&engine->mutex);
    const struct subscription_report *found =
        report_find(&engine->spaces[space]->report, subscription);
    bool paused = found != NULL && found->paused;
    uv_mutex_unlock(&engine->mutex);
    return paused;
}
