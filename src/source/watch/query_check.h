/* What a watch's query may be: one SELECT that hides no row, takes no lock and has no parameter. */
#ifndef LAPSE_SOURCE_WATCH_QUERY_CHECK_H
#define LAPSE_SOURCE_WATCH_QUERY_CHECK_H

#include "base/text.h"

/* `*query` is followed by a NUL, and loses any final ';'. Returns NULL, or what is wrong as the
 * rest of a sentence about it. */
const char *watch_query_check(struct text *query, bool is_mysql);

#endif
