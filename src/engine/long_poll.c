#include "engine/long_poll.h"

#include "base/clock.h"
#include "base/invariant.h"

void long_poll_init(struct long_polls *polls, struct wheel *wheel, struct list *run_queue)
{
    polls->wheel = wheel;
    polls->run_queue = run_queue;
    list_init(&polls->on_event_log);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        list_init(&polls->on_id[i]);
    }
}

static struct list *watchers_of(struct long_polls *polls, struct text id)
{
    return id.at ? &polls->on_id[text_hash(id, 0) % WATCH_BUCKETS] : &polls->on_event_log;
}

static void requeue(struct timer *timer)
{
    struct job *job = OWNER_OF(timer, struct job, timer);

    list_remove(&job->link);
    list_append(job->polls->run_queue, &job->link);
}

void long_poll_reset(struct job *job)
{
    job->polls = NULL;
    timer_init(&job->timer, requeue);
}

bool long_poll_park(struct long_polls *polls, struct job *job)
{
    int64_t now_ms = polls->wheel->now_ms;

    INVARIANT(list_is_empty(&job->link));
    if (job->wait_ms <= 0 || atomic_load(&job->abandoned)) {
        return false;
    }
    if (job->polls == NULL) {
        job->polls = polls;
        job->wait_until_ms = now_ms + job->wait_ms + 1; /* `now_ms` is rounded down. */
    } else if (now_ms >= job->wait_until_ms) {
        return false;
    }
    int64_t recheck_at_ms = job->recheck_ms > 0 ? now_ms + job->recheck_ms : NEVER;
    wheel_set(polls->wheel, &job->timer, MIN(job->wait_until_ms, recheck_at_ms));
    list_append(watchers_of(polls, job->watch), &job->link);
    return true;
}

void long_poll_wake(struct long_polls *polls, struct text id, struct list *woken)
{
    list_splice(woken, watchers_of(polls, id));
}

void long_poll_wake_all(struct long_polls *polls, struct list *woken)
{
    list_splice(woken, &polls->on_event_log);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        list_splice(woken, &polls->on_id[i]);
    }
}

static void release_abandoned(struct list *jobs)
{
    LIST_EACH (link, jobs) {
        if (atomic_load(&job_of(link)->abandoned)) {
            requeue(&job_of(link)->timer);
        }
    }
}

void long_poll_release_abandoned(struct long_polls *polls)
{
    release_abandoned(&polls->on_event_log);
    for (size_t i = 0; i < WATCH_BUCKETS; i++) {
        release_abandoned(&polls->on_id[i]);
    }
}
