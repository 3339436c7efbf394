/* How one attempt to deliver an event ended.
 *
 * Invariants, kept by subscription_lease.c:
 * - REJECTED and GONE always count towards making the event a dead letter.
 * - FAILED counts unless the target seems to be down, and UNAVAILABLE does not count; but both do
 *   once the target has accepted another event since this one last failed.
 * - BUSY never counts, and is never taken for an outage. */
#ifndef LAPSE_CORE_SUBSCRIPTION_ATTEMPT_H
#define LAPSE_CORE_SUBSCRIPTION_ATTEMPT_H

#define ATTEMPT_ERROR_BYTES_MAX 255

enum attempt_result {
    ATTEMPT_PENDING,   /* No result: it is in flight or, when reported, was never tried. */
    ATTEMPT_DELIVERED, /* The target itself confirmed it. */
    ATTEMPT_REJECTED,  /* The target is up, and refuses this event for what is in it. */
    ATTEMPT_FAILED,    /* The target answered with an error that could be the event's or its own. */
    ATTEMPT_UNAVAILABLE, /* The target is down, busy, slow or misconfigured. */
    ATTEMPT_BUSY,        /* The target is up, and someone else holds what this event needs. */
    ATTEMPT_GONE, /* The target wants no more attempts: the event is a dead letter at once. */
};

#endif
