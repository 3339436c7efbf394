/* The OpenAPI description of the API, made from the routes, their shapes and the outcomes. It is
 * the same in every build of a version. scripts/generate keeps a copy in openapi.json. */
#ifndef LAPSE_API_OPENAPI_H
#define LAPSE_API_OPENAPI_H

#include "base/buffer.h"

void openapi_write(struct buffer *out);

#endif
