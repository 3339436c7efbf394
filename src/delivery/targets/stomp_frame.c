#include "delivery/targets/stomp_frame.h"

static struct text take_line(struct text *rest)
{
    struct text line = text_split(rest, '\n');

    text_take_end(&line, TEXT("\r"));
    return line;
}

bool stomp_take_frame(struct text *bytes, struct stomp_frame *frame)
{
    struct text rest = *bytes;
    int64_t length = 0;

    /* Empty lines between frames are heartbeats. */
    for (frame->command = TEXT(""); frame->command.size == 0 && rest.size > 0;) {
        frame->command = take_line(&rest);
    }
    frame->headers = rest;
    while (rest.at != NULL && take_line(&rest).size > 0) {
    }
    if (rest.size == 0) {
        return false;
    }
    frame->headers.size -= rest.size;
    text_to_integer(stomp_header(frame, "content-length"), &length);
    rest = text_after(rest, MIN((size_t)MAX(length, 0), rest.size));
    text_split(&rest, '\0');
    *bytes = text_or(rest, *bytes);
    return rest.at != NULL;
}

struct text stomp_header(const struct stomp_frame *frame, const char *name)
{
    for (struct text rest = frame->headers; rest.size > 0;) {
        struct text value = take_line(&rest);
        if (text_equal(text_split(&value, ':'), text_of(name))) {
            return value;
        }
    }
    return TEXT_ABSENT;
}

void stomp_add_header(struct buffer *out, const char *name, struct text value)
{
    static const char special[] = "\\:\n\r", escapes[] = "\\cnr";

    buffer_format(out, "%s:", name);
    for (size_t i = 0; i < value.size; i++) {
        const char *found = memchr(special, value.at[i], sizeof special - 1);
        if (found != NULL) {
            buffer_add_byte(out, '\\');
        }
        buffer_add_byte(out, *(found ? &escapes[found - special] : &value.at[i]));
    }
    buffer_add_byte(out, '\n');
}

void stomp_add_json(struct buffer *out, struct text json)
{
    const unsigned char *bytes = (const unsigned char *)json.at;
    size_t copied = 0;

    for (size_t i = 0; i + 4 <= json.size; i++) {
        if (bytes[i] < 0xf0) {
            continue;
        }
        unsigned point = (bytes[i] & 0x07U) << 18 | (bytes[i + 1] & 0x3fU) << 12 |
                         (bytes[i + 2] & 0x3fU) << 6 | (bytes[i + 3] & 0x3fU);
        buffer_add(out, (struct text){json.at + copied, i - copied});
        buffer_format(out, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
        copied = i + 4;
    }
    buffer_add(out, text_after(json, copied));
}
