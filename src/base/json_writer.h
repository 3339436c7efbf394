/* JSON written straight into a buffer. There is no state to keep: a comma is due unless the
 * buffer is empty or ends with an opening bracket or a colon.
 *
 *     json_open(out, '{');
 *     json_string(json_key(out, "id"), order->record.id);
 *     json_close(out, '}');
 */
#ifndef LAPSE_BASE_JSON_WRITER_H
#define LAPSE_BASE_JSON_WRITER_H

#include "base/buffer.h"

static inline void json_separate(struct buffer *out)
{
    if (out->size > 0) {
        char last = out->at[out->size - 1];
        if (last != ':' && last != '{' && last != '[') {
            buffer_add_byte(out, ',');
        }
    }
}

/* `name` is one of ours, and needs no escaping. Returns `out`, for the value to follow. */
static inline struct buffer *json_key_text(struct buffer *out, struct text name)
{
    json_separate(out);
    char *at = buffer_reserve(out, name.size + 3);
    at[0] = at[name.size + 1] = '"';
    at[name.size + 2] = ':';
    memcpy(at + 1, name.at, name.size);
    out->size += name.size + 3;
    return out;
}

static inline struct buffer *json_key(struct buffer *out, const char *name)
{
    return json_key_text(out, text_of(name));
}

void json_open(struct buffer *out, char bracket);
void json_close(struct buffer *out, char bracket);

/* Each of these writes null for an absent text or a negative number. */
void json_raw(struct buffer *out, struct text json);
void json_string(struct buffer *out, struct text text); /* Bad UTF-8 becomes U+FFFD. */
void json_count(struct buffer *out, int64_t number);
void json_time(struct buffer *out, int64_t time_ms);

void json_integer(struct buffer *out, int64_t number);
void json_duration(struct buffer *out, int64_t duration_ms);
void json_boolean(struct buffer *out, bool value);

#endif
