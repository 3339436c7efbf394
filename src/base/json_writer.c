#include "base/json_writer.h"

#include "base/timestamp.h"

void json_open(struct buffer *out, char bracket)
{
    json_separate(out);
    buffer_add_byte(out, bracket);
}

void json_close(struct buffer *out, char bracket)
{
    buffer_add_byte(out, bracket);
}

void json_raw(struct buffer *out, struct text json)
{
    json_separate(out);
    buffer_add(out, text_or(json, TEXT("null")));
}

/* How many bytes at the start of `text` can stand in a string as they are. */
static size_t plain_size(struct text text)
{
    size_t size = 0;

    while (size < text.size) {
        unsigned char byte = (unsigned char)text.at[size];
        size_t step = byte < 0x80 ? byte >= ' ' && byte != '"' && byte != '\\'
                                  : text_character_size(text_after(text, size));
        if (step == 0) {
            break;
        }
        size += step;
    }
    return size;
}

static void add_escape(struct buffer *out, unsigned char byte)
{
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *special = memchr(specials, byte, sizeof specials - 1);

    if (special != NULL) {
        buffer_add_byte(out, '\\');
        buffer_add_byte(out, letters[special - specials]);
    } else {
        buffer_format(out, "\\u%04x", byte < ' ' ? byte : 0xFFFDU);
    }
}

void json_string(struct buffer *out, struct text text)
{
    if (text.at == NULL) {
        json_raw(out, TEXT_ABSENT);
        return;
    }
    json_open(out, '"');
    for (;;) {
        size_t size = plain_size(text);
        buffer_add(out, (struct text){text.at, size});
        if (size == text.size) {
            break;
        }
        add_escape(out, (unsigned char)text.at[size]);
        text = text_after(text, size + 1);
    }
    json_close(out, '"');
}

void json_count(struct buffer *out, int64_t number)
{
    if (number < 0) {
        json_raw(out, TEXT_ABSENT);
    } else {
        json_integer(out, number);
    }
}

void json_time(struct buffer *out, int64_t time_ms)
{
    if (time_ms < 0) {
        json_raw(out, TEXT_ABSENT);
        return;
    }
    json_open(out, '"');
    timestamp_write(out, time_ms);
    json_close(out, '"');
}

void json_integer(struct buffer *out, int64_t number)
{
    json_separate(out);
    buffer_add_integer(out, number);
}

void json_boolean(struct buffer *out, bool value)
{
    json_raw(out, value ? TEXT("true") : TEXT("false"));
}

void json_duration(struct buffer *out, int64_t duration_ms)
{
    bool whole_seconds = duration_ms % 1000 == 0;

    json_open(out, '"');
    buffer_add_integer(out, whole_seconds ? duration_ms / 1000 : duration_ms);
    buffer_add(out, whole_seconds ? TEXT("s") : TEXT("ms"));
    json_close(out, '"');
}
