/* The stored form of values. One function describes a value for both directions, so what is
 * written and what is read cannot drift apart:
 *
 *     codec_text(codec, &task->topic);
 *     codec_integer(codec, &task->due_at_ms);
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
    int64_t version;     /* Of the value's layout, for whoever describes it. */
    bool damaged;
};

void codec_integer(struct codec *codec, int64_t *number);
void codec_fixed(struct codec *codec, uint64_t *number); /* Eight bytes, for hashes and tokens. */
void codec_text(struct codec *codec, struct text *text);
void codec_flag(struct codec *codec, bool *flag);

/* Write `choice`, or read one below `count`. Returns it either way, to be assigned back. */
unsigned codec_choice(struct codec *codec, unsigned choice, unsigned count);

/* The length of an array, whose elements the caller then describes. Returns the array. */
void *codec_array(struct codec *codec, void *array, size_t *count, size_t element_size);

#define CODEC_VECTOR(codec, vector)                                                                \
    ((vector).at = codec_array(codec, (vector).at, &(vector).count, sizeof *(vector).at))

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
