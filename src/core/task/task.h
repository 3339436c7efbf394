/* A task is a deadline with a payload. It ends as fired or as cancelled, never both, and its id is
 * used once. */
#ifndef LAPSE_CORE_TASK_TASK_H
#define LAPSE_CORE_TASK_TASK_H

#include "core/txn/outcome.h"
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
    int64_t number;
    uint64_t fingerprint;
    struct text topic, data;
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

enum outcome task_put(struct txn *txn, const struct task_put *put, struct verdict *verdict);
enum outcome task_reschedule(struct txn *txn, const struct task_reschedule *reschedule,
                             struct verdict *verdict);
enum outcome task_cancel(struct txn *txn, struct text id, struct verdict *verdict);

#endif
