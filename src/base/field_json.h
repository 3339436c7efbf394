/* A struct as JSON, by its table of fields. Only the SHOWN ones are written. */
#ifndef LAPSE_BASE_FIELD_JSON_H
#define LAPSE_BASE_FIELD_JSON_H

#include "base/field.h"
#include "base/json_writer.h"

/* The scope's object, which is a struct of `shape`. */
void fields_write_json(struct buffer *out, const struct shape *shape, const struct scope *scope);

/* The same for a struct that the scope's object holds, or points to. */
void fields_write_inner(struct buffer *out, const struct shape *shape, const void *inner,
                        const struct scope *scope);

/* The value of one field of the scope's object, without its name. */
void field_write_json(struct buffer *out, const struct field *field, const struct scope *scope);

/* A number, as that field would show it. */
void field_write_number(struct buffer *out, const struct field *field, int64_t number);

/* The default of a field that has one, as a caller would write it. */
void field_write_default(struct buffer *out, const struct field *field);

#endif
