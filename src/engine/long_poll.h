/* The long polls of one namespace: jobs that were decided as WAITING, and are parked until what
 * they watch is notified, their time is up, or their caller leaves.
 *
 * Invariants:
 * - A job is in exactly one list: a run queue, a running batch's, or a list here.
 * - A job's deadline is fixed when it is first parked. Its timer runs until it is finished.
 * - A wake-up may be spurious: a job that finds nothing new is parked again. */
#ifndef LAPSE_ENGINE_LONG_POLL_H
#define LAPSE_ENGINE_LONG_POLL_H

#include "engine/job.h"

#define WATCH_BUCKETS 1024

struct long_polls {
    struct wheel *wheel;
    struct list *run_queue; /* Takes the jobs that time out or are abandoned. */
    struct list on_event_log;
    struct list on_id[WATCH_BUCKETS]; /* By the hash of `watch`. */
};

void long_poll_init(struct long_polls *polls, struct wheel *wheel, struct list *run_queue);

/* Call for every job as it is submitted. */
void long_poll_reset(struct job *job);

/* Park a job that is in no list. False if it may not wait, or not any longer. */
bool long_poll_park(struct long_polls *polls, struct job *job);

/* Move to `woken` the jobs that may be watching `id`, or the event log if `id` is absent. */
void long_poll_wake(struct long_polls *polls, struct text id, struct list *woken);
void long_poll_wake_all(struct long_polls *polls, struct list *woken);

/* Move the jobs whose callers have left to the run queue. */
void long_poll_release_abandoned(struct long_polls *polls);

#endif
