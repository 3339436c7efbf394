#include "engine/space.h"

#include "base/invariant.h"
#include "base/log.h"
#include "engine/space_batch.h"
#include "engine/upkeep.h"

#define RETRY_MS   SECOND_MS        /* After a failure, requests are refused for this long. */
#define LOG_GAP_MS (30 * SECOND_MS) /* Between log lines about one outage. */

static void on_timer(struct timer *timer)
{
    OWNER_OF(timer, struct space, timer)->timer_fired = true;
}

void space_init(struct space *space, struct runtime *runtime, struct space_settings settings)
{
    *space = (struct space){
        .runtime = runtime,
        .settings = settings,
        .token = random_next(&runtime->random), /* Matches no head, so the first batch commits. */
        .timer_fired = true,
    };
    upkeep_start(space, runtime->now(runtime));
    timer_init(&space->timer, on_timer);
    list_init(&space->urgent);
    list_init(&space->ordinary);
    long_poll_init(&space->polls, &runtime->wheel, &space->urgent);
}

void space_submit(struct space *space, struct job *job)
{
    long_poll_reset(job);
    list_append(job->urgent ? &space->urgent : &space->ordinary, &job->link);
    space->report.jobs_waiting++;
}

void space_reconfigure(struct space *space, struct space_settings settings)
{
    struct retention earlier = space->settings.node.settings.retention;

    INVARIANT(settings.store == space->settings.store &&
              text_equal(settings.name, space->settings.name));
    space->settings = settings;
    space->has_new_settings = space->timer_fired = true;
    upkeep_note_settings(space, earlier, space->runtime->now(space->runtime));
}

void space_end_polls(struct space *space)
{
    struct list parked;

    list_init(&parked);
    long_poll_wake_all(&space->polls, &parked);
    LIST_EACH (link, &parked) {
        atomic_store(&job_of(link)->abandoned, true);
    }
    list_splice(&space->urgent, &parked);
}

static bool is_shared(const struct space *space)
{
    return store_is_shared(space->runtime->store);
}

void space_update_timer(struct space *space, struct instant now)
{
    upkeep_observe_clock(space, now);
    int64_t due_ms = space->retry_at_ms;
    if (space->report.ready) {
        due_ms = MIN(upkeep_next_ms(space, now), is_shared(space) ? space->peek_at_ms : NEVER);
    }
    space->timer_fired = due_ms <= now.steady_us / 1000;
    wheel_set(&space->runtime->wheel, &space->timer, due_ms);
}

static bool has_jobs(const struct space *space)
{
    return !list_is_empty(&space->urgent) || !list_is_empty(&space->ordinary);
}

bool space_has_work(const struct space *space)
{
    return space->timer_fired || has_jobs(space);
}

/* An idle node only reads the token, and takes the lock if another node has committed. */
static bool peek_or_run_batch(struct space *space, struct batch_jobs *jobs)
{
    struct store *store = space->runtime->store;
    uint64_t token = 0;

    if (!is_shared(space) || !space->report.ready || space->behind || has_jobs(space)) {
        return space_batch_run(space, jobs);
    }
    struct instant now = space->runtime->now(space->runtime);
    if (upkeep_next_ms(space, now) <= now.steady_us / 1000) {
        return space_batch_run(space, jobs);
    }
    if (!store->driver->peek(store, space->settings.name, &token, &space->error)) {
        return false;
    }
    if (token != space->token) {
        return space_batch_run(space, jobs);
    }
    space->peek_at_ms = now.steady_us / 1000 + PEEK_GAP_MS;
    return true;
}

/* Return each job to the front of its own queue, so that an ordinary job cannot delay an urgent one
 * that arrives later. */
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

/* A long outage is logged again from time to time, since its cause may have changed. */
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
    space->has_new_settings &= !ready;
}

void space_step(struct space *space)
{
    struct runtime *runtime = space->runtime;
    struct batch_jobs jobs = {0};

    list_init(&jobs.undecided);
    list_init(&jobs.decided);
    if (space->report.ready || runtime->now(runtime).steady_us / 1000 >= space->retry_at_ms) {
        set_ready(space, peek_or_run_batch(space, &jobs));
    }
    if (!space->report.ready) {
        space_batch_take_jobs(space, &jobs.undecided);

        /* Long polls fail too: their cursors may have passed events that were never committed. */
        list_splice(&jobs.decided, &jobs.undecided);
        long_poll_wake_all(&space->polls, &jobs.decided);
    }
    LIST_EACH (link, &jobs.decided) {
        struct job *job = job_of(link);
        job->outcome = space->report.ready ? job->outcome : OUTCOME_STORE_UNAVAILABLE;
        timer_clear(&job->timer);
        --*(job->polls ? &space->report.polls_waiting : &space->report.jobs_waiting);
    }
    INVARIANT(space->report.jobs_waiting >= 0 && space->report.polls_waiting >= 0);
    list_splice(&runtime->finished, &jobs.decided);
    put_back(space, &jobs.undecided);
    space_update_timer(space, runtime->now(runtime));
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
