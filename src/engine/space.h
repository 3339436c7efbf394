/* A namespace at work ("space" in C, where tools take "namespace" for a keyword): its waiting jobs,
 * its long polls, and the batches that serve them. It has no thread and no clock of its own, and
 * nothing in it outlives a crash or needs to. */
#ifndef LAPSE_ENGINE_SPACE_H
#define LAPSE_ENGINE_SPACE_H

#include "base/clock.h"
#include "base/random.h"
#include "core/node.h"
#include "engine/job.h"
#include "engine/report.h"
#include "engine/wall_clock.h"

#define WATCH_BUCKETS 1024

struct space_settings {
    struct text name;
    struct store *store; /* Several may name the same one. */
    const char *store_label;
    struct node_record node; /* This process, and what it wants of the namespace. */
    int64_t restore_grace_ms, clock_step_delay_ms;
};

/* What the spaces on one thread share. */
struct runtime {
    struct store *store;
    struct instant (*now)(struct runtime *runtime);

    /* Advance the wheel, and submit the jobs that have come since the step began. */
    void (*admit)(struct runtime *runtime);

    struct wheel wheel;
    struct random random;
    struct list finished; /* Jobs to hand back. */
};

struct space {
    struct runtime *runtime;
    struct space_settings settings;
    struct space_report report;
    struct error error; /* Why it is not ready. */
    uint64_t token;     /* Of the last commit that is known to be durable. */
    bool opened;        /* It has made a commit. */
    bool stopping;
    bool behind; /* Long polls and the report have yet to see what others committed. */

    struct list urgent, ordinary;
    struct list event_log_polls, watches[WATCH_BUCKETS];

    struct timer alarm;
    bool alarm_rang;
    bool checks_providers; /* A refund may be waiting for a provider that no node has. */
    struct wall_clock clock;
    int64_t events_counted;      /* Every subscription's lag has been counted this far. */
    uint64_t disagreements_told; /* A hash of those in the log; 0 for none. */

    /* On the steady clock. */
    int64_t retry_at_ms, watch_at_ms, check_in_at_ms, count_at_ms;
    int64_t prune_from_ms, prune_paid_from_ms;
    int64_t ready_since_ms, logged_at_ms;
};

void space_init(struct space *space, struct runtime *runtime, struct space_settings settings);
void space_submit(struct space *space, struct job *job);

/* Set the alarm for what is due next. Call it often: this is where a stepped clock is noticed. */
void space_watch_clock(struct space *space, struct instant now);

bool space_has_work(const struct space *space);

/* Run one batch: a slice of what is due, then the waiting jobs. With neither, only look whether
 * another node has committed. */
void space_step(struct space *space);

/* Tell the other nodes that this one is leaving, if the store is at hand. False if that failed. */
bool space_stop(struct space *space);

/* Say why a space is not ready. It does so itself, but for a failure of its very first batch. */
void space_log_failure(struct text name, const struct error *error);

/* Stop the waiting of long polls whose callers have left. */
void space_release_abandoned(struct space *space);

#endif
