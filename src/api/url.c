#include "api/url.h"

void url_split(struct text target, struct text *path, struct text *query)
{
    *query = target;
    *path = text_split(query, '?');
    if (text_take(path, TEXT("http://")) || text_take(path, TEXT("https://"))) {
        struct text after_host = *path;
        *path = text_after(*path, text_split(&after_host, '/').size);
    }
}

bool url_decode(struct text *text, bool plus_is_space, struct arena *arena)
{
    char *out = arena_alloc(arena, text->size);
    struct text decoded = {out, 0};

    for (size_t i = 0; i < text->size; i++) {
        int byte = (unsigned char)text->at[i];
        if (byte == '%') {
            int high = i + 2 < text->size ? text_hex_digit(text->at[++i]) : -1;
            int low = high >= 0 ? text_hex_digit(text->at[++i]) : -1;
            if (low < 0) {
                return false;
            }
            byte = high << 4 | low;
        } else if (byte == '+' && plus_is_space) {
            byte = ' ';
        }
        out[decoded.size++] = (char)byte;
    }
    if (!text_is_utf8(decoded)) {
        return false;
    }
    *text = decoded;
    return true;
}
