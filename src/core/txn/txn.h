/* The txn is all that a rule can see or touch: the time, the records of one batch, and the
 * deadlines and events that go with their changes. It does no I/O.
 *
 * Asking for a record always gives one, but it may not be loaded yet. So every rule has one shape:
 *
 *     struct task *task = task_get(txn, id);     ask for everything that may be needed,
 *     if (!txn_ready(txn)) {
 *         return OUTCOME_UNDECIDED;                 stop unless it is all here,
 *     }
 *     ...                                           refuse or change, with no more asking.
 *
 * Whoever runs a rule loads what it wanted and runs it again. While `prefetching`, the txn is never
 * ready, so the same rules tell the engine what a whole batch needs before any of them acts.
 * Nothing is ever undone: a rule that refuses has changed nothing. */
#ifndef LAPSE_CORE_TXN_TXN_H
#define LAPSE_CORE_TXN_TXN_H

#include "base/arena.h"
#include "core/txn/event.h"
#include "core/txn/outcome.h"
#include "core/txn/record.h"

/* Once a batch holds this much, it takes no new work. */
#define TXN_BYTES_MAX (16 * MIB)

/* Each lane gets its own slice of a batch, so a backlog in one delays no other. The numbers are
 * stored: add at the end. */
enum lane {
    LANE_SALES,
    LANE_ORDERS,
    LANE_TASKS,
    LANE_PRUNING,
    LANE_RESTORED,     /* Orders that wait for the end of a restore's grace. */
    LANE_PRUNING_PAID, /* Paid orders, which have a retention of their own. */
    LANE_COUNT
};

static inline bool lane_prunes(enum lane lane)
{
    return lane == LANE_PRUNING || lane == LANE_PRUNING_PAID;
}

/* A hint to look at a record at some time. It is checked against the record then, so one that has
 * become pointless is never removed. In a pruning lane the time is when the record closed. */
struct deadline {
    int64_t at_ms;
    const struct kind *kind;
    struct text id;
};

/* How long a record is kept once it is finished. A paid order is never kept for less. */
struct retention {
    int64_t ms, paid_ms;
};

/* The longer of each. */
static inline struct retention retention_max(struct retention a, struct retention b)
{
    int64_t ms = MAX(a.ms, b.ms);

    return (struct retention){ms, MAX(ms, MAX(a.paid_ms, b.paid_ms))};
}

static inline bool retention_equal(struct retention a, struct retention b)
{
    return a.ms == b.ms && a.paid_ms == b.paid_ms;
}

/* A namespace's running counts. They commit with every batch. */
struct totals {
    int64_t orders_made, tasks_made, refunds_made; /* Ever; each is the next one's number. */
    int64_t orders_queued, orders_pending, orders_closing;
    int64_t tasks_scheduled;
    int64_t refunds_due, refunds_processing, refunds_failed;
    int64_t refunds_stalled; /* Of those that are processing. */
    int64_t events_made;     /* The last event's sequence number. */
    int64_t events_pruned;   /* Events up to this number are gone. */
    int64_t subscriptions;
    int64_t restored_orders, restore_ends_at_ms; /* See restore.h. */
};

struct txn {
    /* Given by whoever runs the rules. */
    int64_t now_ms;
    struct retention retention;
    uint64_t token; /* Random, and new for every batch. */
    struct totals totals;
    bool prefetching;

    /* Told of each event at once, while `subject` is as the event describes it. */
    void (*on_event)(struct txn *txn, enum event_type type, struct text topic,
                     struct record *subject);

    /* Left by the rules. */
    bool missed; /* A record that is not loaded was asked for. Clear it before each rule. */
    VECTOR_OF(struct record *) wanted, changed, unindexed;
    VECTOR_OF(struct deadline) deadlines[LANE_COUNT];
    VECTOR_OF(struct sale *) unserved; /* Sales whose queues can move; see queue.h. */
    size_t queue_steps;
    VECTOR_OF(struct text) notified;

    struct arena arena;
    struct txn_entry *entries;
    size_t entry_count, entry_capacity;
};

/* A zeroed txn is empty. Freeing it ends the life of all its records. */
void txn_free(struct txn *txn);

/* The record of this kind and id, which is wanted if it is not loaded. `id` must outlive the
 * txn, as must every text that a rule puts in a record. */
void *txn_get(struct txn *txn, const struct kind *kind, struct text id);

/* The same without wanting it, for a caller that will load, overwrite or delete it. */
void *txn_record(struct txn *txn, const struct kind *kind, struct text id);

/* Whether all that was asked for is here, so that a transition that is due can be made. */
static inline bool txn_loaded(const struct txn *txn)
{
    return !txn->prefetching && !txn->missed;
}

/* Whether a request can be decided: no earlier change has consequences still to come. */
static inline bool txn_ready(const struct txn *txn)
{
    return txn_loaded(txn) && txn->unserved.count == 0;
}

static inline bool txn_is_full(const struct txn *txn)
{
    return txn->arena.used_bytes >= TXN_BYTES_MAX;
}

static inline bool txn_is_past_retention(const struct txn *txn, int64_t closed_at_ms)
{
    return closed_at_ms + txn->retention.ms <= txn->now_ms;
}

/* Note that `record` was made or changed, or will be before the batch commits. */
void txn_save(struct txn *txn, struct record *record);
void txn_delete(struct txn *txn, struct record *record);

void txn_schedule(struct txn *txn, enum lane lane, int64_t at_ms, const struct record *record);

/* Have whoever watches this name look again: an order's id, a buyer or a provider. Absent, it
 * stands for the event log and the subscriptions. An event notifies what it concerns by itself. */
void txn_notify(struct txn *txn, struct text name);

/* `topic` may be absent. */
void txn_emit(struct txn *txn, enum event_type type, struct text topic, struct record *subject);

/* Ask for a record, and settle it. */
void *record_open(struct txn *txn, const struct kind *kind, struct text id);

/* End the asking of a rule whose subject must exist: UNDECIDED, NOT_FOUND, or OK to go on. */
enum outcome record_found(const struct txn *txn, const struct record *subject,
                          struct verdict *verdict);

#endif
