/* A namespace at work ("space" in C, where tools take "namespace" for a keyword): its waiting jobs,
 * its long polls, and the batches that serve them. It has no thread and no clock of its own, and
 * nothing in it outlives a crash or needs to. */
#ifndef LAPSE_ENGINE_SPACE_H
#define LAPSE_ENGINE_SPACE_H

#include "base/clock.h"
#include "base/random.h"
#include "engine/job.h"
#include "engine/report.h"

#define WATCH_BUCKETS 1024

struct space_settings {
    struct text name;
    int64_t retention_ms;
    struct store *store; /* Several may name the same one. */

    /* If set, it is decided before all else in every batch until one has committed. A refusal
     * fails the batch. */
    batch_rule *opening;
    void *opening_context;
};

/* What the spaces on one thread share. */
struct workshop {
    struct store *store;
    struct instant (*now)(struct workshop *workshop);

    /* Advance the wheel, and submit the jobs that have come since the step began. */
    void (*admit)(struct workshop *workshop);

    struct wheel wheel;
    struct random random;
    struct list finished; /* Jobs to hand back. */
};

struct space {
    struct workshop *workshop;
    struct space_settings settings;
    struct space_report report;
    struct error error; /* Why it is not ready. */
    uint64_t token;     /* Of the last commit that is known to be durable. */
    bool opened;        /* It has made a commit. */
    bool behind;        /* Long polls and the report have yet to see what others committed. */

    struct list urgent, ordinary;
    struct list feed_polls, watches[WATCH_BUCKETS];

    struct timer alarm;
    bool alarm_rang;
    int64_t retry_at_ms, prune_from_ms, watch_at_ms, logged_at_ms; /* On the steady clock. */
    int64_t skew_us; /* The wall clock's lead over it, when last seen. */
};

void space_init(struct space *space, struct workshop *workshop, struct space_settings settings);
void space_submit(struct space *space, struct job *job);

/* Set the alarm for what is due next. Call it often: this is where a stepped clock is noticed. */
void space_watch_clock(struct space *space, struct instant now);

bool space_has_work(const struct space *space);

/* Run one batch: a slice of what is due, then the waiting jobs. With neither, only look whether
 * another node has committed. */
void space_step(struct space *space);

/* Say why a space is not ready. It does so itself, but for a failure of its very first batch. */
void space_log_failure(struct text name, const struct error *error);

/* Stop the waiting of long polls whose callers have left. */
void space_release_abandoned(struct space *space);

#endif
