/* Why something failed, in words for the operator. It is filled where the cause is known, and
 * logged once, by the layer that decides what to do about it. */
#ifndef LAPSE_BASE_ERROR_H
#define LAPSE_BASE_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

struct error {
    char message[512];
};

/* Returns false, so that a function can fail in one statement. The arguments may include the
 * message itself, which is how a caller adds context. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
