#include "core/txn/event.h"

#include "core/txn/limits.h"

#define STREAM_TYPE_BITS 6

const char *const event_type_names[EVENT_TYPE_COUNT + 1] = {
    [EVENT_ORDER_QUEUED] = "order.queued",
    [EVENT_ORDER_CREATED] = "order.created",
    [EVENT_ORDER_EXTENDED] = "order.extended",
    [EVENT_ORDER_CLOSING] = "order.closing",
    [EVENT_ORDER_PAID] = "order.paid",
    [EVENT_ORDER_EXPIRED] = "order.expired",
    [EVENT_ORDER_CANCELLED] = "order.cancelled",
    [EVENT_ORDER_FAILED] = "order.failed",
    [EVENT_TASK_DUE] = "task.due",
    [EVENT_STOCK_CHANGED] = "stock.changed",
    [EVENT_SALE_STARTED] = "sale.started",
    [EVENT_SALE_ENDED] = "sale.ended",
    [EVENT_REFUND_DUE] = "refund.due",
    [EVENT_REFUND_SUCCEEDED] = "refund.succeeded",
    [EVENT_REFUND_FAILED] = "refund.failed",
    [EVENT_REFUND_STALLED] = "refund.stalled",
    [EVENT_REFUND_WRITTEN_OFF] = "refund.written_off",
};

static bool takes_type(const struct event_filter *filter, int64_t type)
{
    return filter->types == ABSENT || (filter->types >> type & 1);
}

static bool takes_topic(const struct event_filter *filter, struct text topic)
{
    return filter->topics.count == 0 ||
           text_is_among(topic, filter->topics.at, filter->topics.count);
}

bool event_matches(const struct event *event, const struct event_filter *filter)
{
    return takes_type(filter, event->type) &&
           takes_topic(filter, text_or(event->topic, TOPIC_DEFAULT));
}

/* As a set of types, ABSENT has every bit. */
bool event_filter_covers(const struct event_filter *outer, const struct event_filter *inner)
{
    bool covers = (inner->types & ~outer->types) == 0 &&
                  (outer->topics.count == 0 || inner->topics.count > 0);

    for (size_t i = 0; i < inner->topics.count && covers; i++) {
        covers = takes_topic(outer, inner->topics.at[i]);
    }
    return covers;
}

bool event_filter_equal(const struct event_filter *a, const struct event_filter *b)
{
    return event_filter_covers(a, b) && event_filter_covers(b, a);
}

struct event_filter event_filter_union(const struct event_filter *a, const struct event_filter *b,
                                       struct arena *arena)
{
    struct event_filter both = {a->types | b->types, {a->topics.at, a->topics.count, 0}};

    for (size_t i = 0; i < b->topics.count; i++) {
        if (!takes_topic(a, b->topics.at[i])) {
            *ARENA_PUSH(arena, both.topics) = b->topics.at[i];
        }
    }
    if (b->topics.count == 0 || both.topics.count > FILTER_TOPICS_MAX) {
        both.topics.count = 0;
    }
    return both;
}

/* Ids are stored with every unacknowledged event, so the usual topic gets the shortest. */
static int64_t topic_hash(struct text topic)
{
    if (text_equal(text_or(topic, TOPIC_DEFAULT), TOPIC_DEFAULT)) {
        return 0;
    }
    return (int64_t)(text_hash(topic, 0) >> (STREAM_TYPE_BITS + 2));
}

int64_t event_stream(const struct event *event)
{
    return topic_hash(event->topic) << STREAM_TYPE_BITS | event->type;
}

bool event_stream_matches(int64_t stream_id, const struct event_filter *filter)
{
    bool matches = filter->topics.count == 0;

    for (size_t i = 0; i < filter->topics.count && !matches; i++) {
        matches = topic_hash(filter->topics.at[i]) == stream_id >> STREAM_TYPE_BITS;
    }
    return matches && takes_type(filter, stream_id & ((1 << STREAM_TYPE_BITS) - 1));
}
