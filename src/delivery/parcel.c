#include "delivery/parcel.h"

#include <stdarg.h>
#include <stdio.h>

void parcel_fail(struct parcel *parcel, enum attempt_result result, const char *format, ...)
{
    va_list arguments;

    parcel->result = result;
    va_start(arguments, format);
    vsnprintf(parcel->error, sizeof parcel->error, format, arguments);
    va_end(arguments);
}

const char *parcel_check_destination(const char *destination)
{
    for (const char *at = destination; (at = strchr(at, '{')) != NULL; at++) {
        struct text rest = text_of(at);
        if (!text_take(&rest, TEXT("{topic}")) && !text_take(&rest, TEXT("{type}"))) {
            return "may have no placeholder but {topic} and {type}";
        }
    }
    return NULL;
}

struct text parcel_destination(const struct parcel *parcel, const char *destination,
                               void (*add)(struct buffer *out, struct text text),
                               struct buffer *out)
{
    out->size = 0;
    for (struct text rest = text_of(destination); rest.size > 0;) {
        if (text_take(&rest, TEXT("{topic}"))) {
            add(out, parcel->topic);
        } else if (text_take(&rest, TEXT("{type}"))) {
            add(out, parcel->type);
        } else {
            buffer_add_byte(out, rest.at[0]);
            rest = text_after(rest, 1);
        }
    }
    *buffer_reserve(out, 1) = '\0';
    return buffer_text(out);
}
