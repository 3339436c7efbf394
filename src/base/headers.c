#include "base/headers.h"

bool headers_next(struct text *rest, struct text *name, struct text *value)
{
    if (rest->size == 0) {
        return false;
    }
    *name = text_split(rest, '\0');
    *value = text_trim(text_split(rest, '\0'));
    return true;
}

struct text headers_find(struct text headers, const char *name)
{
    for (struct text found, value; headers_next(&headers, &found, &value);) {
        if (text_equal_caseless(found, text_of(name))) {
            return value;
        }
    }
    return TEXT_ABSENT;
}
