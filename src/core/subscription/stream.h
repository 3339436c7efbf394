/* The streams that a subscription has set aside. A stream is the events of one type and topic; they
 * go to one handler, and so tend to fail together. A stream that is set aside has a cursor of its
 * own, so its backlog can wait in the log while the subscription's cursor advances.
 *
 * A stream is set aside when one of its events fails, or when a node that does not deliver it reads
 * past one. It rejoins the rest once its cursor has caught up.
 *
 * Invariants:
 * - A subscription has at most STREAMS_MAX streams set aside, each once.
 * - No stream's cursor is past the end of the log.
 * - A stream that the filter matches rejoins only at the subscription's cursor, so no event is
 *   skipped. */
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
    bool failing;     /* Its events are risky; see subscription_is_risky(). */
    bool excused;     /* Its `failing` has been cleared once by another stream's success. */
    struct text unknown;
};

/* NULL if it is not set aside. */
struct stream *stream_find(const struct subscription *subscription, int64_t id);

/* The same, setting it aside at `cursor` if need be. NULL if there is no room for it. */
struct stream *stream_set_aside(struct txn *txn, struct subscription *subscription, int64_t id,
                                int64_t cursor);

/* These two take NULL for a stream that is not set aside. */
bool stream_is_failing(const struct stream *stream);
bool stream_has_succeeded_lately(const struct stream *stream);

int64_t stream_count_failing(const struct subscription *subscription);

/* Whether the event is still to be taken from the log, if it matches the filter. */
bool stream_awaits(const struct subscription *subscription, const struct event *event);

/* How many of its events in the window were taken since its last success. That limits how many more
 * a failing stream may add. */
int64_t stream_run(const struct subscription *subscription, const struct stream *stream);

/* Count a failed first attempt, and set the stream aside. Failed retries are not counted: they say
 * nothing about the stream's other events. */
void stream_fail(struct txn *txn, struct subscription *subscription, int64_t id);

/* Reset the stream's failures, and give each other failing stream one fresh start. */
void stream_succeed(struct subscription *subscription, int64_t id);

/* Remove the streams that have caught up, or that the filter no longer matches. */
void stream_rejoin_all(struct subscription *subscription);

#endif
