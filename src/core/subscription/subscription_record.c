/* The field tables and the kind of a subscription. */
#include "core/subscription/subscription.h"

static int64_t cursor(const struct scope *scope)
{
    return subscription_cursor_min(scope->object);
}

static int64_t in_flight(const struct scope *scope)
{
    return (int64_t)((const struct subscription *)scope->object)->window.count;
}

/* clang-format off */
static const struct field unacked_fields[] = {
    STORED(struct unacked, 1, sequence, INTEGER),
    STORED(struct unacked, 2, lease, INTEGER),
    STORED(struct unacked, 3, until_ms, TIME),
    STORED(struct unacked, 4, attempts, INTEGER),
    STORED(struct unacked, 5, failures, INTEGER),
    STORED(struct unacked, 6, delivered_then, INTEGER, .flags = NULLABLE),
    STORED(struct unacked, 7, replayed, BOOLEAN),
    STORED(struct unacked, 8, stream_id, INTEGER, .flags = NULLABLE),
    STORED(struct unacked, 9, busy_attempts, INTEGER),
};

static const struct shape unacked_shape = {STORED_SHAPE(struct unacked, unacked_fields)};

static const struct field stream_fields[] = {
    STORED(struct stream, 1, id, INTEGER),
    STORED(struct stream, 2, cursor, INTEGER),
    STORED(struct stream, 3, failures, INTEGER),
    STORED(struct stream, 4, failing, BOOLEAN),
    STORED(struct stream, 5, excused, BOOLEAN),
};

static const struct shape stream_shape = {STORED_SHAPE(struct stream, stream_fields)};

static const struct field subscription_fields[] = {
    FIELD(struct subscription, 0, record.id, "name", ID, SHOWN, "The subscription's name."),
    FIELD(struct subscription, 2, target, "target", TEXT, SHOWN | NULLABLE, "`pull`, or the scheme of the configured URL.", DEFAULT_TEXT("pull")),
    FIELD(struct subscription, 3, filter.types, "types", CHOICES, SHOWN | NULLABLE, "The types of its events. Empty for all.", .choices = event_type_names),
    FIELD(struct subscription, 4, filter.topics, "topics", IDS, SHOWN, "The topics of its events. Empty for all."),
    FIELD(struct subscription, 5, max_attempts, "max_attempts", INTEGER, SHOWN, "The failures after which an event is a dead letter."),
    FIELD(struct subscription, 6, backoff_ms, "backoff", DURATION, SHOWN, "The wait before an event's first retry."),
    FIELD(struct subscription, 7, paused, "paused", BOOLEAN, SHOWN, "Whether it is paused."),
    STORED(struct subscription, 8, epoch, INTEGER),
    STORED(struct subscription, 9, cursor, INTEGER),
    DERIVED("cursor", INTEGER, 0, "Every event up to this one has been taken from the log.", .number = cursor),
    FIELD(struct subscription, 0, lag, "lag", INTEGER, SHOWN,
          "Its events that are neither confirmed nor dead. While a long backlog is being counted, others are included."),
    DERIVED("in_flight", INTEGER, 0, "Taken from the log and not yet confirmed.", .number = in_flight),
    STORED(struct subscription, 10, leases_made, INTEGER),
    FIELD(struct subscription, 11, delivered, "delivered", INTEGER, SHOWN, "The events that have been confirmed."),
    FIELD(struct subscription, 12, dead, "dead", INTEGER, SHOWN, "Its dead letters."),
    STORED(struct subscription, 13, first_failures, INTEGER),
    FIELD(struct subscription, 14, failing, "failing", BOOLEAN, SHOWN, "Whether the last attempt failed."),
    FIELD(struct subscription, 15, last_error, "last_error", TEXT, SHOWN | NULLABLE, "Why an attempt last failed."),
    FIELD(struct subscription, 16, last_error_at_ms, "last_error_at", TIME, SHOWN | NULLABLE, "When that was."),
    STORED(struct subscription, 17, saved_at_ms, TIME),
    STORED(struct subscription, 18, replay_next, INTEGER),
    STORED(struct subscription, 19, replay_end, INTEGER),
    STORED(struct subscription, 20, window, OBJECTS, .shape = &unacked_shape),
    STORED(struct subscription, 21, streams, OBJECTS, .max = STREAMS_MAX, .shape = &stream_shape),
    STORED(struct subscription, 22, retry_failures, INTEGER),
    STORED(struct subscription, 23, counted, INTEGER),
    STORED(struct subscription, 24, backlog, INTEGER),
};
/* clang-format on */

static const struct shape subscription_shape = {
    RECORD_SHAPE(struct subscription, subscription_fields), .name = "Subscription",
    .doc = "A filter on the event log, and how far its events have been delivered."};

const struct kind subscription_kind = {'u', "subscription", &subscription_shape,
                                       .settle = subscription_settle};
