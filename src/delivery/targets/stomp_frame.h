/* Frames of STOMP 1.2: a command, headers, an empty line, a body and a NUL. */
#ifndef LAPSE_DELIVERY_TARGETS_STOMP_FRAME_H
#define LAPSE_DELIVERY_TARGETS_STOMP_FRAME_H

#include "base/buffer.h"

struct stomp_frame {
    struct text command, headers;
};

/* Take a frame off `*bytes`. False, leaving them alone, until one is there whole. */
bool stomp_take_frame(struct text *bytes, struct stomp_frame *frame);

/* The first header of this name, still escaped; absent if there is none. */
struct text stomp_header(const struct stomp_frame *frame, const char *name);

void stomp_add_header(struct buffer *out, const char *name, struct text value);

/* ActiveMQ's Java client cannot read a text message that holds four-byte UTF-8, such as an emoji.
 * This adds the same JSON with those characters escaped. It must be valid UTF-8. */
void stomp_add_json(struct buffer *out, struct text json);

#endif
