/* Streams that a subscription has set aside. A stream is the events of one type and topic: what one
 * handler gets, and so what tends to fail together. One that is set aside has a cursor of its own,
 * so its backlog can wait in the log while the subscription's cursor goes on.
 *
 * A stream is set aside when one of its events fails, or when a node that does not want it passes
 * over it. It rejoins the rest once it has caught up with them. */
#ifndef LAPSE_CORE_SUBSCRIPTION_STREAM_H
#define LAPSE_CORE_SUBSCRIPTION_STREAM_H

#include "core/txn/txn.h"

#define STREAMS_MAX 64 /* Any more stay with the subscription's cursor. */

struct subscription;
struct unacked;

struct stream {
    int64_t id;       /* See event_stream(). */
    int64_t cursor;   /* Its events up to this one have been taken from the log. */
    int64_t failures; /* Of first attempts, since its last success. */
    bool failing;
    bool excused; /* It has been taken to have failed only in an outage, which happens once. */
    struct text unknown;
};

/* NULL if it is not set aside. */
struct stream *stream_find(const struct subscription *subscription, int64_t id);

/* The same, setting it aside at `cursor` if need be. NULL if there is no room for it. */
struct stream *stream_set_aside(struct txn *txn, struct subscription *subscription, int64_t id,
                                int64_t cursor);

/* These two take NULL as well. */
bool stream_is_failing(const struct stream *stream);
bool stream_has_succeeded_lately(const struct stream *stream);

int64_t stream_count_failing(const struct subscription *subscription);

/* Whether the event is still to be taken from the log, if it matches the filter. */
bool stream_awaits(const struct subscription *subscription, const struct event *event);

/* How many of its events in the window have been taken since its last success. */
int64_t stream_run(const struct subscription *subscription, const struct stream *stream);

/* An event's first attempt has failed. Its retries say nothing of the stream's other events. */
void stream_fail(struct txn *txn, struct subscription *subscription, int64_t id);
void stream_succeed(struct subscription *subscription, int64_t id);

/* Forget the streams that have caught up, or that the filter no longer takes. */
void stream_rejoin_all(struct subscription *subscription);

#endif
