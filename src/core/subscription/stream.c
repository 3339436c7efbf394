#include "core/subscription/stream.h"

#include "base/invariant.h"
#include "core/subscription/subscription.h"

#define FAILURES_OF_A_FAILING_STREAM 3

struct stream *stream_find(const struct subscription *subscription, int64_t id)
{
    for (size_t i = 0; i < subscription->streams.count; i++) {
        if (subscription->streams.at[i].id == id) {
            return &subscription->streams.at[i];
        }
    }
    return NULL;
}

struct stream *stream_set_aside(struct txn *txn, struct subscription *subscription, int64_t id,
                                int64_t cursor)
{
    INVARIANT(cursor <= txn->totals.events_made);

    struct stream *stream = stream_find(subscription, id);

    if (stream == NULL && subscription->streams.count < STREAMS_MAX) {
        stream = ARENA_PUSH(&txn->arena, subscription->streams);
        *stream = (struct stream){.id = id, .cursor = cursor};
    }
    return stream;
}

bool stream_is_failing(const struct stream *stream)
{
    return stream != NULL && stream->failing;
}

bool stream_has_succeeded_lately(const struct stream *stream)
{
    return stream == NULL || stream->failures < FAILURES_OF_A_FAILING_STREAM;
}

int64_t stream_count_failing(const struct subscription *subscription)
{
    int64_t count = 0;

    for (size_t i = 0; i < subscription->streams.count; i++) {
        count += subscription->streams.at[i].failing;
    }
    return count;
}

bool stream_awaits(const struct subscription *subscription, const struct event *event)
{
    const struct stream *stream = stream_find(subscription, event_stream(event));

    return event->sequence > (stream ? stream->cursor : subscription->cursor);
}

int64_t stream_run(const struct subscription *subscription, const struct stream *stream)
{
    int64_t untried = 0, tried = 0;

    for (size_t i = 0; i < subscription->window.count; i++) {
        const struct unacked *unacked = &subscription->window.at[i];
        if (unacked->stream_id == stream->id) {
            ++*(subscription_is_untried(unacked) ? &untried : &tried);
        }
    }
    return untried + MIN(tried, stream->failures);
}

void stream_fail(struct txn *txn, struct subscription *subscription, int64_t id)
{
    struct stream *stream = stream_set_aside(txn, subscription, id, subscription->cursor);

    if (stream != NULL) {
        stream->failing = ++stream->failures >= FAILURES_OF_A_FAILING_STREAM;
    }
}

/* Streams that failed together recover together, so an outage's backlog goes out in order. */
void stream_succeed(struct subscription *subscription, int64_t id)
{
    for (size_t i = 0; i < subscription->streams.count; i++) {
        struct stream *stream = &subscription->streams.at[i];
        if (stream->id == id) {
            stream->failures = 0;
            stream->failing = stream->excused = false;
        } else if (stream->failing && !stream->excused) {
            stream->failing = false;
            stream->excused = true;
        }
    }
}

static bool has_unacked(const struct subscription *subscription, const struct stream *stream)
{
    for (size_t i = 0; i < subscription->window.count; i++) {
        if (subscription->window.at[i].stream_id == stream->id) {
            return true;
        }
    }
    return false;
}

static bool may_rejoin(const struct subscription *subscription, const struct stream *stream)
{
    return !event_stream_matches(stream->id, &subscription->filter) ||
           (stream->cursor == subscription->cursor &&
            (stream->failures == 0 || !has_unacked(subscription, stream)));
}

void stream_rejoin_all(struct subscription *subscription)
{
    size_t kept = 0;

    for (size_t i = 0; i < subscription->streams.count; i++) {
        if (!may_rejoin(subscription, &subscription->streams.at[i])) {
            subscription->streams.at[kept++] = subscription->streams.at[i];
        }
    }
    subscription->streams.count = kept;
}
