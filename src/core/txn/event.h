/* What the event log records. */
#ifndef LAPSE_CORE_TXN_EVENT_H
#define LAPSE_CORE_TXN_EVENT_H

#include "base/arena.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

/* The numbers are stored: add at the end. */
enum event_type {
    EVENT_ORDER_QUEUED,
    EVENT_ORDER_CREATED,
    EVENT_ORDER_EXTENDED,
    EVENT_ORDER_CLOSING,
    EVENT_ORDER_PAID,
    EVENT_ORDER_EXPIRED,
    EVENT_ORDER_CANCELLED,
    EVENT_ORDER_FAILED,
    EVENT_TASK_DUE,
    EVENT_STOCK_CHANGED,
    EVENT_SALE_STARTED,
    EVENT_SALE_ENDED,
    EVENT_REFUND_DUE,
    EVENT_REFUND_SUCCEEDED,
    EVENT_REFUND_FAILED,
    EVENT_REFUND_STALLED,
    EVENT_REFUND_WRITTEN_OFF,
    EVENT_TYPE_COUNT
};

extern const char *const event_type_names[EVENT_TYPE_COUNT + 1];

struct event {
    int64_t sequence;
    uint64_t token; /* Its batch's. With the sequence it makes an id that is never reused. */
    int64_t at_ms;
    enum event_type type;
    struct text topic;
    struct text snapshot;   /* The subject as it was then, in the stored format. */
    struct record *subject; /* The same, decoded. */
    struct text unknown;
};

extern const struct shape event_shape;

struct event_filter {
    int64_t types;      /* A bit for each event type; ABSENT for all. */
    text_vector topics; /* Empty for all. */
};

bool event_matches(const struct event *event, const struct event_filter *filter);

/* Whether `outer` takes every event that `inner` does. */
bool event_filter_covers(const struct event_filter *outer, const struct event_filter *inner);
bool event_filter_equal(const struct event_filter *a, const struct event_filter *b);

/* A filter that covers both. It may take more than either does. */
struct event_filter event_filter_union(const struct event_filter *a, const struct event_filter *b,
                                       struct arena *arena);

/* A stream is the events of one type and topic. Its id is the type and a hash of the topic. */
int64_t event_stream(const struct event *event);
bool event_stream_matches(int64_t stream_id, const struct event_filter *filter);

/* Without quotes. */
void event_write_id(struct buffer *out, const struct event *event);

#endif
