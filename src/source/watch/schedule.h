/* The rows that a watch has read ahead, by shard and by time. It is only a plan: a row that it
 * lacks is found by a later pass, and a row that it has is read again before it fires.
 *
 * Invariants:
 * - A shard has each pair of `at` and `id` once.
 * - It holds at most SCHEDULE_ROWS_MAX rows, and prefers a shard's earlier ones. */
#ifndef LAPSE_SOURCE_WATCH_SCHEDULE_H
#define LAPSE_SOURCE_WATCH_SCHEDULE_H

#include "source/watch/table.h"

#define SCHEDULE_ROWS_MAX 100000

struct schedule {
    struct shard_plan {
        struct row_key *keys; /* The latest first. */
        size_t count;
        int64_t not_before_ms; /* Its rows wait until those with this `at` are due. */
    } * shards;
    size_t shard_count, count;
};

void schedule_open(struct schedule *schedule, size_t shard_count);
void schedule_close(struct schedule *schedule);

/* The keys are all of one shard. */
void schedule_add(struct schedule *schedule, const struct row_key *keys, size_t count);

/* The least `at_ms` for which schedule_take() would take a row; NEVER if there is none. */
int64_t schedule_next_ms(const struct schedule *schedule);

/* Remove up to `count_max` rows whose `at` is no later than `at_ms`, the most overdue shard first.
 * A shard's rows are together. Returns how many. */
size_t schedule_take(struct schedule *schedule, int64_t at_ms, struct row_key *keys,
                     size_t count_max);

/* Remove the rows whose `at` is no later than this. */
void schedule_drop(struct schedule *schedule, int64_t at_ms);

#endif
