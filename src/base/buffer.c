#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/invariant.h"
#include "base/memory.h"

void buffer_free(struct buffer *buffer)
{
    if (buffer->on_heap) {
        free(buffer->at);
    }
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t capacity = MAX(buffer->capacity * 2, buffer->size + extra + 256);
    char *larger = memory_resize(buffer->on_heap ? buffer->at : NULL, capacity);

    if (!buffer->on_heap && buffer->size > 0) {
        memcpy(larger, buffer->at, buffer->size);
    }
    *buffer = (struct buffer){larger, buffer->size, capacity, true};
}

void buffer_add_integer(struct buffer *buffer, int64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do {
        digits[--first] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (number < 0) {
        digits[--first] = '-';
    }
    buffer_add(buffer, (struct text){digits + first, sizeof digits - first});
}

void buffer_add_hex(struct buffer *buffer, uint64_t number)
{
    char *digits = buffer_reserve(buffer, 16);

    for (int i = 15; i >= 0; i--, number >>= 4) {
        digits[i] = "0123456789abcdef"[number & 15];
    }
    buffer->size += 16;
}

void buffer_add_hex_bytes(struct buffer *buffer, struct text bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *at = buffer_reserve(buffer, 2 * bytes.size);

    for (size_t i = 0; i < bytes.size; i++) {
        *at++ = digits[(unsigned char)bytes.at[i] >> 4];
        *at++ = digits[bytes.at[i] & 15];
    }
    buffer->size += 2 * bytes.size;
}

void buffer_add_markup(struct buffer *buffer, struct text text)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};

    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.at[i], sizeof special - 1);
        buffer_add(buffer,
                   found ? text_of(entities[found - special]) : (struct text){text.at + i, 1});
    }
}

struct text buffer_move(struct buffer *buffer, struct arena *arena)
{
    struct text copy = arena_copy(arena, buffer_text(buffer));

    buffer_free(buffer);
    return copy;
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    INVARIANT(size >= 0);

    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, (size_t)size + 1), (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)size;
}
