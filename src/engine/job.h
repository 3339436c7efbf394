/* One request for the engine. The submitter owns it, but must not touch it, except through
 * engine_abandon(), until it is back in its mailbox.
 *
 * Invariant: a job comes back only after all that it read and wrote is durable, or else as
 * STORE_UNAVAILABLE. */
#ifndef LAPSE_ENGINE_JOB_H
#define LAPSE_ENGINE_JOB_H

#include <stdatomic.h>

#include "base/wheel.h"
#include "engine/batch.h"

/* Where finished jobs wait for their owner's thread. */
struct mailbox {
    struct list jobs;
    void (*wake)(struct mailbox *mailbox); /* Called on any thread, under the engine's mutex. */
};

static inline void mailbox_init(struct mailbox *mailbox, void (*wake)(struct mailbox *mailbox))
{
    list_init(&mailbox->jobs);
    mailbox->wake = wake;
}

struct job {
    struct list link;
    size_t space; /* The index of its namespace. */
    struct mailbox *mailbox;
    bool urgent; /* It may overtake jobs that are not. */

    /* Both are called on the namespace's thread. `decide` is a rule, and may be run many times.
     * `describe` is optional, and is called once, straight after the decision: only then can it
     * read the records. */
    enum outcome (*decide)(struct job *job, struct batch *batch);
    void (*describe)(struct job *job, struct batch *batch);

    /* As decided, or STORE_UNAVAILABLE if the batch failed: then discard what `describe` wrote. */
    enum outcome outcome;

    /* A job that is decided as WAITING is run again when what it watches is notified; see
     * txn_notify(). Once `wait_ms` is over, or its caller has left, it ends as
     * `outcome_of_waiting`, which is OK unless set. */
    enum outcome outcome_of_waiting;
    int64_t wait_ms;
    int64_t recheck_ms; /* If not 0, it is also run again after this long. */
    struct text watch;
    atomic_bool abandoned;

    /* Private to the engine. */
    struct timer timer;
    struct long_polls *polls; /* NULL until it is first parked. */
    int64_t wait_until_ms;
};

static inline struct job *job_of(struct list *link)
{
    return OWNER_OF(link, struct job, link);
}

#endif
