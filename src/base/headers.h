/* The headers of an HTTP message, in one text: each name and each value is followed by a NUL. */
#ifndef LAPSE_BASE_HEADERS_H
#define LAPSE_BASE_HEADERS_H

#include "base/text.h"

/* Take the next header off `*rest`. False at the end. */
bool headers_next(struct text *rest, struct text *name, struct text *value);

/* The first header of this name, in any case; absent if there is none. */
struct text headers_find(struct text headers, const char *name);

#endif
