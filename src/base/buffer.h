/* Bytes that grow at the end. A zeroed buffer is ready to use. Growing may move them. */
#ifndef LAPSE_BASE_BUFFER_H
#define LAPSE_BASE_BUFFER_H

#include "base/arena.h"
#include "base/macros.h"
#include "base/text.h"

struct buffer {
    char *at;
    size_t size, capacity;
    bool on_heap;
};

/* A buffer that takes from the heap only once it outgrows `storage`. */
static inline struct buffer buffer_over(void *storage, size_t capacity)
{
    return (struct buffer){.at = storage, .capacity = capacity};
}

void buffer_free(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);

/* Make room for `extra` bytes, and return where they go. The caller adds them to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->size <= extra) {
        buffer_grow(buffer, extra);
    }
    return buffer->at + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
    if (text.size > 0) {
        memcpy(buffer_reserve(buffer, text.size), text.at, text.size);
        buffer->size += text.size;
    }
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

void buffer_add_integer(struct buffer *buffer, int64_t number);

/* Sixteen digits. */
void buffer_add_hex(struct buffer *buffer, uint64_t number);

/* Two digits for each byte. */
void buffer_add_hex_bytes(struct buffer *buffer, struct text bytes);

/* Escaped, so that it stays text in XML or HTML. */
void buffer_add_markup(struct buffer *buffer, struct text text);

/* Copy the bytes to an arena, with a NUL after them, and free the buffer. */
struct text buffer_move(struct buffer *buffer, struct arena *arena);

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Valid until the buffer next grows. Never absent. */
static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->at ? buffer->at : "", buffer->size};
}

#endif
