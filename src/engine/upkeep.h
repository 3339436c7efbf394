/* What a namespace does unasked, around the jobs of a batch: keeping time, checking in, firing
 * deadlines, pruning, and counting its subscriptions' lag. This is for space.c alone. */
#ifndef LAPSE_ENGINE_UPKEEP_H
#define LAPSE_ENGINE_UPKEEP_H

#include "engine/space.h"

void upkeep_start(struct space *space, struct instant now);
void upkeep_observe_clock(struct space *space, struct instant now);

/* When any of it next needs a batch, on the steady clock. */
int64_t upkeep_next_ms(const struct space *space, struct instant now);

/* Give a batch that has begun its time and retention, and do a slice of all that is due. */
void upkeep_before_jobs(struct space *space, struct batch *batch, struct instant now);

/* Bring the report up to date. `stale` is whether the store may have changed without us. */
void upkeep_after_jobs(struct space *space, struct batch *batch, struct instant now, bool stale);

/* A batch has failed, so what it did is to be done again. */
void upkeep_note_failure(struct space *space);

#endif
