/* One event, rendered for a target, with the result of the attempt to deliver it. A message owns
 * all of its texts, so it outlives the batch that leased the event. */
#ifndef LAPSE_DELIVERY_MESSAGE_H
#define LAPSE_DELIVERY_MESSAGE_H

#include "base/buffer.h"
#include "base/list.h"
#include "core/subscription/attempt.h"
#include "core/txn/event.h"

enum message_body {
    BODY_EVENT,
    BODY_DATA,
    BODY_PAYLOAD
};

struct message {
    /* Each text is followed by a NUL. `subject` and `topic` are the shop's own, and may hold any
     * UTF-8 but NUL: quotes, line breaks and all. `id` and `type` are plain ASCII. */
    struct text id, type, subject, topic;
    int64_t sequence, at_ms;
    struct text event;   /* The whole CloudEvent. */
    struct text data;    /* Its `data`: the order, task, sale, stock or refund. */
    struct text payload; /* The `data` within that, as the shop gave it; else "null". */
    struct text body;    /* Whichever of those three the subscription sends. */
    const char *content_type;
    bool is_risky; /* It is likely to fail: see subscription_is_risky(). */

    /* Set by the target's driver. */
    enum attempt_result result;
    int64_t retry_after_ms; /* The delay that the target asked for, or 0. */
    char error[ATTEMPT_ERROR_BYTES_MAX + 1];
    uint64_t send_tag; /* 0 until the driver sends it; then any other value. */
    uint64_t route;    /* For what the driver has worked out before it sends; 0 at first. */

    /* Private to the delivery worker. */
    struct list link;
    int64_t lease, leased_at_ms;
};

/* One allocation, released with free(). */
struct message *message_new(const struct event *event, struct text space, enum message_body body,
                            struct buffer *scratch);

/* Set a result other than DELIVERED. The error is shown in the API and the log, so it must hold no
 * secret. */
void message_fail(struct message *message, enum attempt_result result, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The message with this id, or NULL. */
struct message *message_find(struct message **messages, size_t count, struct text id);

/* A destination is a template in which {topic} and {type} stand for the message's. Returns NULL if
 * it is valid, or else the problem, worded to follow the name of the setting. */
const char *message_check_destination(const char *destination);

/* Replace `out` with the destination of this message, followed by a NUL. `add` writes the topic or
 * the type: buffer_add, or a function that escapes them. */
struct text message_destination(const struct message *message, const char *destination,
                                void (*add)(struct buffer *out, struct text text),
                                struct buffer *out);

#endif
