/* The stored form of a struct, by its table of fields.
 *
 * An object is its size in bytes and then its entries. An entry is a varint of `tag << 2 | wire`,
 * then by its wire type a zigzag varint, eight bytes, or a size and that many bytes. A vector is an
 * entry for each element, one after another.
 *
 * Invariants:
 * - A field at its default has no entry, and one with no entry is read as its default: ABSENT for a
 *   NULLABLE number, and otherwise zero, false, absent or empty. So a field can be added without a
 *   new format, provided that its default is valid: a new pointer is NULLABLE, and a new vector
 *   that is only stored has no `min`.
 * - An entry whose tag is not in the table is written back as it was read, at every depth. So an
 *   older release can change a record without losing what a newer one put in it. */
#ifndef LAPSE_BASE_FIELD_CODEC_H
#define LAPSE_BASE_FIELD_CODEC_H

#include "base/codec.h"
#include "base/field.h"

enum wire_type {
    WIRE_VARINT,
    WIRE_FIXED,
    WIRE_BYTES,
};

/* With `is_snapshot`, the SNAPSHOT fields are included, and the RECORD_ONLY ones are not. */
void fields_encode(struct buffer *out, const struct shape *shape, const void *object,
                   bool is_snapshot);

/* Read the next object into a zeroed struct, which then borrows from the input. Bad bytes set
 * `damaged`, and so does a choice that the table lacks. */
void fields_decode(struct codec *codec, const struct shape *shape, void *object, bool is_snapshot);

/* For writing entries without a table. */

static inline void fields_write_key(struct buffer *out, unsigned tag, enum wire_type wire)
{
    codec_write_varint(out, (uint64_t)tag << 2 | wire);
}

/* An absent text is written only as an element of a vector, where it keeps its place as a 0. */
void fields_write_text(struct buffer *out, unsigned tag, struct text text);

/* Leave room for a size. The result goes to fields_close(), once the object's entries follow. */
size_t fields_open(struct buffer *out);
void fields_close(struct buffer *out, size_t start);

#endif
