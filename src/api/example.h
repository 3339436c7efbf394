/* Examples of replies, for the OpenAPI file. A shape's example gives only the fields that matter,
 * and the rest are filled in here, so that a new field needs no edit to keep the example valid. */
#ifndef LAPSE_API_EXAMPLE_H
#define LAPSE_API_EXAMPLE_H

#include "base/field.h"

/* `given` is a JSON object, or absent. */
void example_write(struct buffer *out, const struct shape *shape, struct text given);

#endif
