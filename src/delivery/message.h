/* One event on its way to a target, and what became of it. */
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

    /* The target's. */
    enum attempt_result result;
    int64_t retry_after_ms; /* How long the target asked to be left alone, if it did. */
    char error[ATTEMPT_ERROR_BYTES_MAX + 1];
    uint64_t number; /* 0 until the driver marks it, as sent for instance. */

    /* The delivery worker's. */
    struct list link;
    int64_t lease, taken_at_ms;
    bool is_suspect;
};

/* One allocation, released with free(). */
struct message *message_new(const struct event *event, struct text space, enum message_body body,
                            struct buffer *scratch);

/* Give a message a result other than DELIVERED. The message is shown in the API and the log, so it
 * must hold no secret. */
void message_fail(struct message *message, enum attempt_result result, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The message with this id, or NULL. */
struct message *message_find(struct message **messages, size_t count, struct text id);

/* A destination is text in which {topic} and {type} stand for the message's. Returns NULL, or what
 * is wrong with one as the rest of a sentence about it. */
const char *message_check_destination(const char *destination);

/* Replace `out` with the destination of this message, followed by a NUL. `add` writes the topic or
 * the type: buffer_add, or a function that escapes them. */
struct text message_destination(const struct message *message, const char *destination,
                                void (*add)(struct buffer *out, struct text text),
                                struct buffer *out);

#endif
