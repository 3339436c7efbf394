/* JSON Schemas of shapes and fields, for the OpenAPI file.
 *
 * - A shape or a list of choices that has a name is written once, among the components, and is
 *   referred to everywhere else. A request's name ends with "Input".
 * - A row's bounds and default describe requests. Replies are not held to them. */
#ifndef LAPSE_API_SCHEMA_H
#define LAPSE_API_SCHEMA_H

#include "base/field_json.h"

enum schema_use {
    SCHEMA_REPLY,
    SCHEMA_BODY,
    SCHEMA_URL, /* A parameter, in the path or the query. */
};

struct named_schema {
    const char *name;
    enum schema_use use;
    const struct shape *shape;   /* Or else: */
    const struct field *choices; /* The row that names them. */
};

struct schemas {
    struct buffer *out;
    struct arena *arena;
    VECTOR_OF(struct named_schema) named;
};

/* Note the names in a shape. Every shape must be collected before anything is written. */
void schemas_collect(struct schemas *schemas, const struct shape *shape, enum schema_use use);

/* Each writes one JSON object. The last has every named schema. */
void schema_write_shape(const struct schemas *schemas, const struct shape *shape,
                        enum schema_use use);
void schema_write_field(const struct schemas *schemas, const struct field *field,
                        enum schema_use use);
void schemas_write_named(const struct schemas *schemas);

/* A member whose value is a string; nothing for NULL. */
static inline void schema_put(struct buffer *out, const char *key, const char *value)
{
    if (value != NULL) {
        json_string(json_key(out, key), text_of(value));
    }
}

/* The "$ref" member, for a component of a section such as "schemas". */
static inline void schema_refer(struct buffer *out, const char *section, const char *name)
{
    buffer_format(json_key(out, "$ref"), "\"#/components/%s/%s\"", section, name);
}

#endif
