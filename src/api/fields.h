/* Turning what a caller sent into the struct that a rule takes, by a table of its fields. Every
 * check of a single value is here; checks of one value against another belong to the rules. */
#ifndef LAPSE_API_FIELDS_H
#define LAPSE_API_FIELDS_H

#include "base/field.h"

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

bool request_decode(const struct shape *shape, const struct raw_fields *raw, struct arena *arena,
                    struct decoded *decoded);

#endif
