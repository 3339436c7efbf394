#include "source/watch/schedule.h"

#include <stdlib.h>

#include "base/memory.h"

void schedule_open(struct schedule *schedule, size_t shard_count)
{
    *schedule = (struct schedule){memory_new(shard_count * sizeof *schedule->shards),
                                  .shard_count = shard_count};
}

void schedule_close(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->shard_count; i++) {
        free(schedule->shards[i].keys);
    }
    free(schedule->shards);
}

static int latest_first(const void *a, const void *b)
{
    const struct row_key *first = a, *second = b;

    if (first->at_ms != second->at_ms) {
        return first->at_ms < second->at_ms ? 1 : -1;
    }
    return strcmp(second->id, first->id);
}

void schedule_add(struct schedule *schedule, const struct row_key *keys, size_t count)
{
    if (count == 0) {
        return;
    }
    struct shard_plan *plan = &schedule->shards[keys[0].shard];
    size_t total = plan->count + count, kept = 0, others = schedule->count - plan->count;

    plan->keys = memory_resize(plan->keys, total * sizeof *keys);
    memcpy(plan->keys + plan->count, keys, count * sizeof *keys);
    qsort(plan->keys, total, sizeof *keys, latest_first);
    for (size_t i = 0; i < total; i++) {
        if (kept == 0 || latest_first(&plan->keys[kept - 1], &plan->keys[i]) != 0) {
            plan->keys[kept++] = plan->keys[i];
        }
    }
    plan->count = MIN(kept, SCHEDULE_ROWS_MAX - others);
    memmove(plan->keys, plan->keys + kept - plan->count, plan->count * sizeof *keys);
    schedule->count = others + plan->count;
}

static int64_t first_ms(const struct shard_plan *plan)
{
    return plan->count > 0 ? plan->keys[plan->count - 1].at_ms : NEVER;
}

static int64_t ready_ms(const struct shard_plan *plan)
{
    return MAX(first_ms(plan), plan->not_before_ms);
}

static struct shard_plan *earliest(const struct schedule *schedule)
{
    struct shard_plan *found = schedule->shards;

    for (size_t i = 1; i < schedule->shard_count; i++) {
        found = ready_ms(&schedule->shards[i]) < ready_ms(found) ? &schedule->shards[i] : found;
    }
    return found;
}

int64_t schedule_next_ms(const struct schedule *schedule)
{
    return ready_ms(earliest(schedule));
}

static void remove_first(struct schedule *schedule, struct shard_plan *plan)
{
    schedule->count--;
    if (--plan->count == 0) {
        free(plan->keys);
        plan->keys = NULL;
    }
}

size_t schedule_take(struct schedule *schedule, int64_t at_ms, struct row_key *keys,
                     size_t count_max)
{
    size_t count = 0;

    for (struct shard_plan *plan;
         count < count_max && ready_ms(plan = earliest(schedule)) <= at_ms;) {
        while (count < count_max && plan->count > 0 && first_ms(plan) <= at_ms) {
            keys[count++] = plan->keys[plan->count - 1];
            remove_first(schedule, plan);
        }
    }
    return count;
}

void schedule_drop(struct schedule *schedule, int64_t at_ms)
{
    for (size_t i = 0; i < schedule->shard_count; i++) {
        while (schedule->shards[i].count > 0 && first_ms(&schedule->shards[i]) <= at_ms) {
            remove_first(schedule, &schedule->shards[i]);
        }
    }
}
