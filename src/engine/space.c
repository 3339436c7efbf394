#include "engine/space.h"

#include "base/log.h"
#include "engine/upkeep.h"

#define BATCH_JOBS_MAX 2048
#define RETRY_MS       SECOND_MS        /* After a failure, requests are refused for this long. */
#define WATCH_MS       100              /* Between looks at what other nodes have committed. */
#define LOG_GAP_MS     (30 * SECOND_MS) /* Between lines about one outage. */

static void ring(struct timer *timer)
{
    OWNER_OF(timer, struct space, alarm)->alarm_rang = true;
}

void space_init(struct space *space, struct runtime *runtime, struct space_settings settings)
{
    *space = (struct space){
        .runtime = runtime,
        .settings = settings,
        .token = random_next(&runtime->random), /* Matches no head, so the first batch commits. */
        .alarm_rang = true,
    };
    upkeep_start(space, runtime->now(runtime));
    timer_init(&space->alarm, ring);
    list_init(&space->urgent);
    list_init(&space->ordinary);
    list_init(&space->event_log_polls);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        list_init(&space->watches[i]);
    }
}

/* Long polls. A job is in exactly one list: a queue, a running batch's, or one of those that wait
 * for events. Its timer runs from its first wait until it is finished. */

static struct job *job_of(struct list *link)
{
    return OWNER_OF(link, struct job, link);
}

static struct list *watchers_of(struct space *space, struct text id)
{
    return id.at ? &space->watches[text_hash(id, 0) % WATCH_BUCKETS] : &space->event_log_polls;
}

static void requeue(struct timer *timer)
{
    struct job *job = OWNER_OF(timer, struct job, timer);

    list_remove(&job->link);
    list_append(&job->home->urgent, &job->link);
}

void space_submit(struct space *space, struct job *job)
{
    job->home = NULL;
    timer_init(&job->timer, requeue);
    list_append(job->urgent ? &space->urgent : &space->ordinary, &job->link);
    space->report.jobs_waiting++;
}

static bool may_wait(const struct space *space, const struct job *job)
{
    return job->wait_ms > 0 && !atomic_load(&job->abandoned) &&
           (job->home == NULL || space->runtime->wheel.now_ms < job->wait_until_ms);
}

static void park(struct space *space, struct job *job)
{
    struct wheel *wheel = &space->runtime->wheel;

    if (job->home == NULL) {
        job->home = space;
        space->report.jobs_waiting--;
        space->report.polls_waiting++;
        job->wait_until_ms = wheel->now_ms + job->wait_ms + 1;
    }
    int64_t recheck_at_ms = job->recheck_ms > 0 ? wheel->now_ms + job->recheck_ms : NEVER;
    wheel_set(wheel, &job->timer, MIN(job->wait_until_ms, recheck_at_ms));
    list_append(watchers_of(space, job->watch), &job->link);
}

static void wake_all(struct space *space, struct list *woken)
{
    list_splice(woken, &space->event_log_polls);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        list_splice(woken, &space->watches[i]);
    }
}

static void release_abandoned(struct list *polls)
{
    LIST_EACH (link, polls) {
        if (atomic_load(&job_of(link)->abandoned)) {
            requeue(&job_of(link)->timer);
        }
    }
}

void space_release_abandoned(struct space *space)
{
    release_abandoned(&space->event_log_polls);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        release_abandoned(&space->watches[i]);
    }
}

/* Waking */

static bool is_shared(const struct space *space)
{
    return store_is_shared(space->runtime->store);
}

void space_watch_clock(struct space *space, struct instant now)
{
    upkeep_observe_clock(space, now);
    int64_t due_ms = space->retry_at_ms;
    if (space->report.ready) {
        due_ms = MIN(upkeep_next_ms(space, now), is_shared(space) ? space->watch_at_ms : NEVER);
    }
    space->alarm_rang = due_ms <= now.steady_us / 1000;
    wheel_set(&space->runtime->wheel, &space->alarm, due_ms);
}

static bool has_jobs(const struct space *space)
{
    return !list_is_empty(&space->urgent) || !list_is_empty(&space->ordinary);
}

bool space_has_work(const struct space *space)
{
    return space->alarm_rang || has_jobs(space);
}

/* One batch */

struct step_lists {
    struct list undecided, decided;
    int64_t decided_count;
};

static enum outcome decide_job(struct batch *batch, void *context)
{
    struct job *job = context;

    return job->decide(job, batch);
}

static void run_job(struct space *space, struct batch *batch, struct job *job,
                    struct step_lists *step)
{
    job->outcome = batch_decide(batch, decide_job, job);
    if (job->outcome == OUTCOME_WAITING && may_wait(space, job)) {
        park(space, job);
        return;
    }
    if (job->outcome == OUTCOME_WAITING) {
        job->outcome = job->outcome_of_waiting;
    }
    if (!batch->failed && job->describe != NULL) {
        job->describe(job, batch);
    }
    list_append(&step->decided, &job->link);
    step->decided_count++;
}

/* Prefetching takes room too. If it took all, no job would be decided, now or ever. */
static void prefetch_jobs(struct batch *batch, struct list *jobs)
{
    while (batch_prefetch(batch)) {
        int64_t end_us = batch_turn_end_us(batch);
        LIST_EACH (link, jobs) {
            if (batch->txn.arena.used_bytes >= TXN_BYTES_MAX / 2 || !batch_has_time(end_us)) {
                break;
            }
            decide_job(batch, job_of(link));
        }
    }
}

/* Returns whether the batch has room and time for more. */
static bool run_jobs(struct space *space, struct batch *batch, struct step_lists *step,
                     size_t bytes_max)
{
    prefetch_jobs(batch, &step->undecided);
    int64_t end_us = batch_turn_end_us(batch);
    while (!list_is_empty(&step->undecided) && batch->txn.arena.used_bytes < bytes_max) {
        run_job(space, batch, job_of(list_take(&step->undecided)), step);
        if (!batch_has_time(end_us)) {
            return false;
        }
    }
    return batch->txn.arena.used_bytes < bytes_max;
}

/* Long polls that this batch's events concern are run within it, so that they need not wait for a
 * second commit. Running them may itself make events. Deadlines may have filled the batch; jobs get
 * a share of it all the same. */
static void serve(struct space *space, struct batch *batch, struct step_lists *step)
{
    size_t bytes_max = MAX(TXN_BYTES_MAX, batch->txn.arena.used_bytes + TXN_BYTES_MAX / 4);
    size_t told = 0;
    bool may_go_on;

    do {
        may_go_on = run_jobs(space, batch, step, bytes_max);
        for (; told < batch->txn.notified.count && space->report.polls_waiting > 0; told++) {
            /* A whole bucket is woken: a job that finds nothing new just waits again. */
            list_splice(&step->undecided, watchers_of(space, batch->txn.notified.at[told]));
        }
    } while (may_go_on && !list_is_empty(&step->undecided));
}

static void commit(struct space *space, struct batch *batch, const struct step_lists *step)
{
    struct runtime *runtime = space->runtime;
    struct instant before = runtime->now(runtime);

    if (!batch_commit(batch)) {
        return;
    }
    struct instant after = runtime->now(runtime);
    if (batch->token_at_begin == 0) {
        log_info("namespace %.*s is new, and starts empty: %s had no data for it",
                 TEXT_ARGS(space->settings.name), space->settings.store_label);
    }
    space->token = batch->txn.token;
    space->opened = true;
    histogram_add(&space->report.commit_us, after.steady_us - before.steady_us);
    histogram_add(&space->report.batch_jobs, step->decided_count);
    for (size_t i = 0; i < batch->fired_ms.count; i++) {
        histogram_add(&space->report.lateness_us,
                      wall_clock_now_us(&space->clock, after) - batch->fired_ms.at[i] * 1000);
    }
}

/* Starting again from nothing would sell the same stock twice. */
static bool check_not_lost(const struct space *space, struct batch *batch)
{
    if (space->opened && batch->token_at_begin == 0) {
        batch->failed = !error_set(&batch->error,
                                   "the store has lost all of its data: restore that, or restart "
                                   "every node to begin again with none");
    }
    return !batch->failed;
}

/* Among busy nodes, every batch follows another node's. Waking all the long polls each time would
 * leave little room for anything else, so they see such commits at the pace of an idle node. */
static bool catch_up(struct space *space, struct step_lists *step, struct instant now)
{
    bool is_time = !is_shared(space) || now.steady_us / 1000 >= space->watch_at_ms;
    bool catching_up = is_time && space->behind;

    if (is_time) {
        space->watch_at_ms = now.steady_us / 1000 + WATCH_MS;
    }
    if (catching_up) {
        space->behind = false;
        wake_all(space, &step->undecided);
    }
    return catching_up;
}

static void take_jobs(struct space *space, struct list *taken)
{
    for (size_t count = 0; count < BATCH_JOBS_MAX; count++) {
        struct list *link =
            list_take(list_is_empty(&space->urgent) ? &space->ordinary : &space->urgent);
        if (link == NULL) {
            return;
        }
        list_append(taken, link);
    }
}

static bool run_batch(struct space *space, struct step_lists *step)
{
    struct runtime *runtime = space->runtime;
    struct batch batch;

    if (batch_begin(&batch, runtime->store, space->settings.name,
                    random_next(&runtime->random) | 1) &&
        check_not_lost(space, &batch)) {
        /* Taking a shared store is a round trip at least, and what came meanwhile joins in. */
        runtime->admit(runtime);
        take_jobs(space, &step->undecided);

        struct instant now = runtime->now(runtime);

        /* We did not see that commit succeed, so it may be visible and yet not durable. Nothing
         * read from it may be told to anyone before a commit of our own. And a database that has
         * failed may be back for reading only. */
        bool unproven =
            batch.token_at_begin != space->token || (is_shared(space) && !space->report.ready);
        space->behind |= unproven;
        bool caught_up = catch_up(space, step, now);
        upkeep_before_jobs(space, &batch, now);
        serve(space, &batch, step);
        upkeep_after_jobs(space, &batch, now, caught_up);
        if (unproven || batch_has_changes(&batch)) {
            commit(space, &batch, step);
        }
    }
    if (batch.failed) {
        space->error = batch.error;
    } else {
        space->report.head = batch.head;
    }
    batch_end(&batch);
    return !batch.failed;
}

/* A node with nothing to do takes no lock, unless another has committed. */
static bool watch_or_run_batch(struct space *space, struct step_lists *step)
{
    struct store *store = space->runtime->store;
    uint64_t token = 0;

    if (!is_shared(space) || !space->report.ready || space->behind || has_jobs(space)) {
        return run_batch(space, step);
    }
    struct instant now = space->runtime->now(space->runtime);
    if (upkeep_next_ms(space, now) <= now.steady_us / 1000) {
        return run_batch(space, step);
    }
    if (!store->driver->peek(store, space->settings.name, &token, &space->error)) {
        return false;
    }
    if (token != space->token) {
        return run_batch(space, step);
    }
    space->watch_at_ms = now.steady_us / 1000 + WATCH_MS;
    return true;
}

/* What did not fit goes first in its own queue, where it cannot hold up a payment that comes later.
 */
static void put_back(struct space *space, struct list *jobs)
{
    struct list urgent;

    list_init(&urgent);
    LIST_EACH (link, jobs) {
        if (job_of(link)->urgent) {
            list_remove(link);
            list_append(&urgent, link);
        }
    }
    list_splice(&urgent, &space->urgent);
    list_splice(&space->urgent, &urgent);
    list_splice(jobs, &space->ordinary);
    list_splice(&space->ordinary, jobs);
}

/* A long outage is told of again, since its cause may have changed. */
static void note_failure(struct space *space)
{
    int64_t now_ms = space->runtime->now(space->runtime).steady_us / 1000;

    if (space->report.batches_failed++ == 0) {
        space->logged_at_ms = now_ms;
    }
    space->retry_at_ms = now_ms + RETRY_MS;
    if (space->report.ready || now_ms >= space->logged_at_ms + LOG_GAP_MS) {
        space->logged_at_ms = now_ms;
        space_log_failure(space->settings.name, &space->error);
    }
}

void space_log_failure(struct text name, const struct error *error)
{
    log_error("namespace %.*s is refusing requests: %s", TEXT_ARGS(name), error->message);
}

static void set_ready(struct space *space, bool ready)
{
    if (!ready) {
        note_failure(space);
        upkeep_note_failure(space);
    } else if (!space->report.ready && space->report.batches_failed > 0) {
        log_info("namespace %.*s has recovered", TEXT_ARGS(space->settings.name));
    }
    space->report.ready = ready;
}

void space_step(struct space *space)
{
    struct runtime *runtime = space->runtime;
    struct step_lists step = {0};

    list_init(&step.undecided);
    list_init(&step.decided);
    if (space->report.ready || runtime->now(runtime).steady_us / 1000 >= space->retry_at_ms) {
        set_ready(space, watch_or_run_batch(space, &step));
    }
    if (!space->report.ready) {
        take_jobs(space, &step.undecided);

        /* Long polls too: their cursors may have passed events that were never committed. */
        list_splice(&step.decided, &step.undecided);
        wake_all(space, &step.decided);
    }
    LIST_EACH (link, &step.decided) {
        struct job *job = job_of(link);
        job->outcome = space->report.ready ? job->outcome : OUTCOME_STORE_UNAVAILABLE;
        timer_clear(&job->timer);
        --*(job->home ? &space->report.polls_waiting : &space->report.jobs_waiting);
    }
    list_splice(&runtime->finished, &step.decided);
    put_back(space, &step.undecided);
    space_watch_clock(space, runtime->now(runtime));
}

bool space_stop(struct space *space)
{
    if (!is_shared(space) || !space->report.ready) {
        return true;
    }
    space->stopping = space->behind = true;
    space_step(space);
    return space->report.ready;
}
