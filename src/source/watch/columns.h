/* What a watch needs of its query's columns. They are checked before any row fires, since a row
 * fires only once, whatever its statement then does. */
#ifndef LAPSE_SOURCE_WATCH_COLUMNS_H
#define LAPSE_SOURCE_WATCH_COLUMNS_H

#include "source/watch/config.h"

struct key_types {
    enum column_type id, at;
};

/* The index of the column, from `first` on and in any letter case; or else the count of them. */
size_t columns_find(const struct query *query, size_t first, const char *name);

/* Find the types of `id` and `at`, and check each :payload.NAME of the watch's statements. */
bool columns_check(const struct watch_config *config, const struct query *query,
                   struct key_types *types, struct error *error);

#endif
