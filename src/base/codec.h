/* Numbers and texts as bytes, and the keys of the store. Most functions serve both directions, so
 * that what is written and what is read cannot drift apart. Records use field_codec.h on top.
 *
 * Integers are zigzag varints; a text is its size plus one (0 if absent) and its bytes. Reading
 * never passes the end of its input: it yields zeros from there, and sets `damaged`. */
#ifndef LAPSE_BASE_CODEC_H
#define LAPSE_BASE_CODEC_H

#include "base/arena.h"
#include "base/buffer.h"

struct codec {
    struct buffer *out;  /* Set when writing. */
    struct text in;      /* What is still to be read. Texts that are read borrow from it. */
    struct arena *arena; /* Where arrays that are read go. */
    bool damaged;
};

void codec_integer(struct codec *codec, int64_t *number);
void codec_fixed(struct codec *codec, uint64_t *number); /* Eight bytes, for hashes and tokens. */
void codec_text(struct codec *codec, struct text *text);

/* Write `choice`, or read one below `count`. Returns it either way, to be assigned back. */
unsigned codec_choice(struct codec *codec, unsigned choice, unsigned count);

#define VARINT_BYTES_MAX 10

static inline void codec_write_varint(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, VARINT_BYTES_MAX), *at = start;

    for (; number >= 0x80; number >>= 7) {
        *at++ = (char)(number | 0x80);
    }
    *at++ = (char)number;
    out->size += (size_t)(at - start);
}

static inline void codec_write_integer(struct buffer *out, int64_t number)
{
    uint64_t doubled = (uint64_t)number << 1;

    codec_write_varint(out, number < 0 ? ~doubled : doubled);
}

uint64_t codec_read_varint(struct codec *codec);

/* A size, and that many bytes. */
struct text codec_read_bytes(struct codec *codec);

/* Whether all of the input was read, and made sense. */
bool codec_finished(const struct codec *codec);

/* Keys are compared bytewise, so a number in one is written big-endian. */
#define KEY_NUMBER_BYTES 8

/* `prefix`, a NUL and `suffix`. No id holds a NUL, so keys with one prefix stay together. */
struct text key_of_texts(struct arena *arena, struct text prefix, struct text suffix);
struct text key_of_number(struct arena *arena, struct text prefix, int64_t number);

/* The number that ends a key made by key_of_number(). */
int64_t key_number(struct text key);

#endif
