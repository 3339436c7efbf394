/* The parts of a request's target. */
#ifndef LAPSE_API_URL_H
#define LAPSE_API_URL_H

#include "base/arena.h"

#define URL_ADVICE "must be percent-encoded UTF-8"

/* Split a target, which through a proxy may start with a scheme and a host. */
void url_split(struct text target, struct text *path, struct text *query);

/* Resolve percent escapes. False, leaving `*text` alone, if one is bad or the result not UTF-8. */
bool url_decode(struct text *text, bool plus_is_space, struct arena *arena);

#endif
