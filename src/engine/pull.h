/* Choosing which of a subscription's events to lease next.
 *
 * Events go out in the order of the log, but those that are likely to fail (suspects) never get
 * more than a share of a pull, and a failing stream never more than a share of the window. So an
 * event that would succeed waits for neither. */
#ifndef LAPSE_ENGINE_PULL_H
#define LAPSE_ENGINE_PULL_H

#include "engine/delivery_queue.h"

struct pull {
    int64_t limit, lease_ms;
    int64_t suspects_max; /* That may be under lease at once. */

    /* The target seems to be down, so take what has the best chance of showing that it is not. */
    bool probing;

    /* If not NULL, the events that the subscription has for other nodes' sake are left to them. */
    const struct event_filter *wanted;
};

struct delivery {
    struct event event;
    int64_t lease, attempt;
    bool is_suspect;
};

typedef VECTOR_OF(struct delivery) delivery_vector;

/* Lease events of a subscription that delivery_queue_open() has given. WAITING if there are none
 * now, and none further on in the log. */
enum outcome pull_events(struct batch *batch, struct subscription *subscription, struct pull pull,
                         delivery_vector *deliveries);

/* How long until a pull could find something without a new event or report; 0 for no such time. */
int64_t pull_recheck_ms(const struct batch *batch, const struct subscription *subscription);

#endif
