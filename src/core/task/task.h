/* A task is a deadline with a payload: when it is due, it emits `task.due`.
 *
 * Invariants:
 * - It leaves TASK_SCHEDULED once, as fired or as cancelled, and never fires before `due_at_ms`.
 * - While scheduled, it has a deadline at `due_at_ms` and counts in `tasks_scheduled`.
 * - Its id cannot be used for another task until it is pruned. */
#ifndef LAPSE_CORE_TASK_TASK_H
#define LAPSE_CORE_TASK_TASK_H

#include "core/txn/txn.h"

/* The numbers are stored: add at the end. */
enum task_state {
    TASK_SCHEDULED,
    TASK_FIRED,
    TASK_CANCELLED,
    TASK_STATE_COUNT
};

extern const char *const task_state_names[TASK_STATE_COUNT + 1];

struct task {
    struct record record;
    enum task_state state;
    int64_t number;       /* Its place in the sequence index of tasks. */
    uint64_t fingerprint; /* Of the request that created it, to recognise a repeat. */
    struct text topic, data;
    struct text shard; /* Of the row, in a task that a sharded watch made. */
    int64_t due_at_ms, closed_at_ms;
};

extern const struct kind task_kind;
extern const struct shape task_shape;

struct task_put {
    struct task task; /* The fields that the caller gave, and their fingerprint. */
    int64_t due_in_ms;
};

struct task_reschedule {
    struct text id;
    int64_t due_at_ms, expected_due_at_ms;
};

/* Ask for all that task_put() needs. */
void task_gather(struct txn *txn, struct text id);

/* Create a task; one that is due already fires at once. A repeat is OK, unless the task has been
 * cancelled. The same id with other content is ID_CONFLICT. */
enum outcome task_put(struct txn *txn, const struct task_put *put, struct verdict *verdict);

/* Move a scheduled task. TASK_CHANGED if `expected_due_at_ms` is given and is not its due time. */
enum outcome task_reschedule(struct txn *txn, const struct task_reschedule *reschedule,
                             struct verdict *verdict);

/* A repeat is OK. A task that is overdue fires first, so the outcome is ALREADY_FIRED. */
enum outcome task_cancel(struct txn *txn, struct text id, struct verdict *verdict);

#endif
