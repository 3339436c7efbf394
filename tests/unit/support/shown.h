/* What the API would show of a record, for assertions. The results live as long as the shop. */
#ifndef LAPSE_SUPPORT_SHOWN_H
#define LAPSE_SUPPORT_SHOWN_H

#include "support/shop.h"

struct text shown_json(struct shop *shop, const void *record);

/* The values at a path of members and indexes, such as "history.0.cause", with spaces between them.
 * "*" is every element of an array. Strings lose their quotes, and what is missing is "-". */
const char *shown_at(struct shop *shop, struct text json, const char *path);

#define assert_shows(shop, record, path, expected)                                                 \
    assert_string_equal(shown_at(shop, shown_json(shop, record), path), expected)

#endif
