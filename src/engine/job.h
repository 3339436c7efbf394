/* One request for the engine. Whoever submits it owns it, and leaves it alone until it is handed
 * back, which is only after all that it saw and did is durable. */
#ifndef LAPSE_ENGINE_JOB_H
#define LAPSE_ENGINE_JOB_H

#include <stdatomic.h>

#include "base/wheel.h"
#include "engine/batch.h"

/* Where finished jobs wait for their owner's thread. */
struct mailbox {
    struct list jobs;
    void (*ring)(struct mailbox *mailbox); /* Called on any thread; it must not block. */
};

static inline void mailbox_init(struct mailbox *mailbox, void (*ring)(struct mailbox *mailbox))
{
    list_init(&mailbox->jobs);
    mailbox->ring = ring;
}

struct job {
    struct list link;
    size_t space; /* The index of its namespace. */
    struct mailbox *mailbox;
    bool urgent; /* It may overtake jobs that are not. */

    /* Both are called on its namespace's thread. `decide` is a rule, and may be run many times.
     * `describe`, if there is one, is called once, straight after the decision: the only moment at
     * which the records can be read. */
    enum outcome (*decide)(struct job *job, struct batch *batch);
    void (*describe)(struct job *job, struct batch *batch);

    /* As decided, or STORE_UNAVAILABLE if the batch failed: then what was described is void. */
    enum outcome outcome;

    /* A job that is decided as WAITING is run again when what it watches is notified; see
     * txn_notify(). Once `wait_ms` is over, or its caller has left, it ends as
     * `outcome_of_waiting`, which is OK unless set. */
    enum outcome outcome_of_waiting;
    int64_t wait_ms;
    int64_t recheck_ms; /* If not 0, it is also run again after this long. */
    struct text watch;
    atomic_bool abandoned;

    /* The engine's own. */
    struct timer timer;
    struct space *home;
    int64_t wait_until_ms;
};

#endif
