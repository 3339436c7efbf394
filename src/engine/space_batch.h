/* Runs one batch of a namespace: its upkeep, its queued jobs, the long polls that they wake, and
 * the commit. Only space.c includes this.
 *
 * Invariant: when a batch succeeds, all that its jobs read or wrote is durable. */
#ifndef LAPSE_ENGINE_SPACE_BATCH_H
#define LAPSE_ENGINE_SPACE_BATCH_H

#include "engine/space.h"

#define PEEK_GAP_MS 100 /* Between checks for other nodes' commits. */

/* The jobs that a batch has taken from the queues, or woken. */
struct batch_jobs {
    struct list undecided, decided;
    int64_t decided_count;
};

/* Move one batch's worth of queued jobs to `taken`, the urgent ones first. */
void space_batch_take_jobs(struct space *space, struct list *taken);

/* Jobs that did not fit are left undecided. On failure the cause is in `space->error`, and the
 * outcomes of the decided jobs are void. */
bool space_batch_run(struct space *space, struct batch_jobs *jobs);

#endif
