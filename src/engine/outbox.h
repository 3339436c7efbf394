/* Subscriptions at work: their rules joined to the event log and to their dead letters. Each
 * function is a rule for a batch, and wakes the long polls that its change concerns. */
#ifndef LAPSE_ENGINE_OUTBOX_H
#define LAPSE_ENGINE_OUTBOX_H

#include "core/subscription.h"
#include "engine/batch.h"

struct outbox_pull {
    int64_t limit, lease_ms;
    bool fresh_first; /* Prefer new events to retries, which might all be bad ones. */
};

struct delivery {
    struct event event;
    int64_t lease, attempt;
};

typedef VECTOR_OF(struct delivery) delivery_vector;

/* Load and settle a subscription, move its doomed events to dead letters, and go on with a replay.
 * The rest take what this has given with OK. */
enum outcome outbox_open(struct batch *batch, struct text name, struct subscription **subscription,
                         struct verdict *verdict);

/* Lease events. WAITING if there are none now, and none further on in the log. */
enum outcome outbox_pull(struct batch *batch, struct subscription *subscription,
                         struct outbox_pull pull, delivery_vector *deliveries);

/* How long until a pull could find something without a new event or report; 0 for no such time. */
int64_t outbox_recheck_ms(const struct batch *batch, const struct subscription *subscription);

void outbox_report(struct batch *batch, struct subscription *subscription, struct attempt *attempts,
                   size_t count);

/* One dead letter or, with `sequence` absent, all of them as the window has room. */
enum outcome outbox_replay(struct batch *batch, struct subscription *subscription, int64_t sequence,
                           struct verdict *verdict);

void outbox_pause(struct batch *batch, struct subscription *subscription, bool paused);

/* Every subscription of the namespace, not settled. */
record_vector outbox_all(struct batch *batch);

/* The first event that any subscription still needs. */
int64_t outbox_floor(struct batch *batch);

#endif
