/* Turning what a caller sent into the struct that a rule takes, by a table of its fields. Every
 * check of a single value is here; checks of one value against another belong to the rules. */
#ifndef LAPSE_API_FIELDS_H
#define LAPSE_API_FIELDS_H

#include "base/arena.h"

enum field_type {
    /* Into a struct text, absent if not sent. */
    FIELD_ID,
    FIELD_TEXT, /* Of at most `max` bytes. */
    FIELD_CURRENCY,
    FIELD_JSON, /* Any value of at most `max` bytes, as it was spelt. */
    FIELD_CURSOR,

    /* Into an int64_t, ABSENT if not sent. */
    FIELD_INTEGER,  /* From `min` to `max`. */
    FIELD_DURATION, /* Likewise, in milliseconds. */
    FIELD_TIME,
    FIELD_CHOICE,  /* The index among `choices`. */
    FIELD_CHOICES, /* A bit for each; an array, or a list with commas. */

    FIELD_BOOLEAN,

    /* Into a vector. */
    FIELD_IDS,     /* Of struct text, at most `max`; an array, or a list with commas. */
    FIELD_OBJECTS, /* Of `element`, from `min` to `max` of them. */
};

enum field_need {
    OPTIONAL,
    REQUIRED,
    IN_PATH
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    enum field_need need;
    int64_t min, max;
    const char *const *choices;
    const struct shape *element;
};

struct shape {
    const struct field *fields; /* Those IN_PATH come first, in the order of the path. */
    size_t count, size;
};

/* The rest are the field's type, its need, and whichever of its other members the type uses. */
#define FIELD(name_, type, member, ...)                                                            \
    {                                                                                              \
        .name = (name_), offsetof(type, member), __VA_ARGS__                                       \
    }

#define SHAPE(type, fields)                                                                        \
    {                                                                                              \
        fields, COUNT_OF(fields), sizeof(type)                                                     \
    }

#define PATH_VALUES_MAX 2

/* The parts of a request, as they came. Fields are in the query or in the body, never both. */
struct raw_fields {
    struct text path_values[PATH_VALUES_MAX];
    struct text query, body;
    bool in_query;
};

struct decoded {
    void *input; /* It borrows from the request and the arena. */

    /* Equal for two requests with the same fields, in any order and spelling. It is stored. */
    uint64_t fingerprint;

    /* On failure: the field at fault, if there is one, and the rest of a sentence about it. */
    const char *field, *advice;
};

bool fields_decode(const struct shape *shape, const struct raw_fields *raw, struct arena *arena,
                   struct decoded *decoded);

#endif
