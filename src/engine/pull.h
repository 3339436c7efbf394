/* Chooses which of a subscription's events to lease next.
 *
 * Events go out in the order of the log, but those that are likely to fail (risky ones) get only a
 * share of a pull, and a failing stream only a share of the window. So neither delays an event that
 * would succeed. */
#ifndef LAPSE_ENGINE_PULL_H
#define LAPSE_ENGINE_PULL_H

#include "engine/delivery_queue.h"

struct pull {
    int64_t limit, lease_ms;
    int64_t risky_max; /* How many risky events may be under lease at once. */

    /* The target seems to be down, so take the event that is likeliest to succeed. */
    bool probing;

    /* This node's filter, or NULL. Events that match only another node's are left to it. */
    const struct event_filter *wanted;
};

struct delivery {
    struct event event;
    int64_t lease, attempt;
    bool is_risky;
};

typedef VECTOR_OF(struct delivery) delivery_vector;

/* Lease events of a subscription from delivery_queue_open(). The deliveries live as long as the
 * batch. WAITING if there are none now, and none further on in the log. */
enum outcome pull_events(struct batch *batch, struct subscription *subscription, struct pull pull,
                         delivery_vector *deliveries);

/* How long until a pull could find something without a new event or report; 0 for no such time. */
int64_t pull_recheck_ms(const struct batch *batch, const struct subscription *subscription);

#endif
