/* Checks and converts one value of a request, by its field's type. */
#ifndef LAPSE_API_REQUEST_VALUE_H
#define LAPSE_API_REQUEST_VALUE_H

#include "api/request.h"

struct value {
    struct text text;
    bool is_json; /* Checked JSON other than null; or else plain UTF-8, from the path or query. */
};

/* Store the value in `object`, and mix its meaning into `*hash`. Returns NULL, or what is wrong as
 * the rest of a sentence about the field. */
const char *request_value_decode(const struct field *field, struct value value, void *object,
                                 uint64_t *hash, struct arena *arena);

#endif
