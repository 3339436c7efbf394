/* Lengths of time as people, Go and Java write them: 1500ms, 90s, 1h30m, 15d, 1.5s, PT15M. */
#ifndef LAPSE_BASE_DURATION_H
#define LAPSE_BASE_DURATION_H

#include "base/clock.h"
#include "base/text.h"

#define DURATION_MS_MAX (3653 * DAY_MS) /* Ten years, whichever of them are leap years. */

/* Returns NULL, or what is wrong as the rest of a sentence about the value. A fraction of a
 * millisecond is rounded up, so that no deadline comes early. */
const char *duration_parse(struct text text, int64_t *duration_ms);

#endif
