/* The second reading of rows, whole and by their ids, just before they fire. */
#ifndef LAPSE_SOURCE_WATCH_REREAD_H
#define LAPSE_SOURCE_WATCH_REREAD_H

#include "source/watch/table.h"

/* What became of a row that was read ahead. */
struct watch_reread {
    int64_t at_ms;
    struct text payload; /* Absent if it has left the result, or is no longer due at any time. */
    int64_t database_now_ms;
    int copies;
    bool is_unusable;
};

/* `rereads` has a zeroed element for each key. `row_error` names a row that is unusable. */
bool watch_reread_all(const struct watch_table *table, const struct row_key *keys, size_t count,
                      struct watch_reread *rereads, struct error *row_error, struct arena *arena,
                      struct error *error);

void watch_reread_add_query(const struct watch_table *table, const struct row_key *keys,
                            size_t count, struct query *query);

#endif
