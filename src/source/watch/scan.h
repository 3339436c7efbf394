/* A walk through the rows whose `at` is in a range. It may also give rows that are a little
 * outside. It holds nothing in the database between pages.
 *
 * A page is sorted by `at` alone, since few indexes have `id` next, and without one the database
 * would sort all that is left for every page. A full page may end among rows with the same `at`, so
 * those ties get pages of their own, by `id`. */
#ifndef LAPSE_SOURCE_WATCH_SCAN_H
#define LAPSE_SOURCE_WATCH_SCAN_H

#include "source/watch/table.h"

#define WATCH_PAGE_ROWS 1000

struct watch_scan {
    struct key_types types;
    int64_t offset_minutes;    /* From the database's clock. */
    int64_t from_ms, until_ms; /* 0 and NEVER for no bound. `until_ms` may grow between pages. */

    bool is_done;
    bool is_in_milliseconds; /* Unix times are walked as seconds, and then as milliseconds. */
    bool is_among_ties, has_last_id;
    char last_at[64], last_id[ID_BYTES_MAX + 1];
};

struct watch_page {
    row_key_vector keys;
    int64_t rows; /* With those that were left out. */
    int64_t last_at_ms;
    struct error row_error;
};

/* Read the next page into `arena`. After a failure the scan cannot go on. */
bool watch_scan_read(const struct watch_table *table, struct watch_scan *scan,
                     struct watch_page *page, struct arena *arena, struct error *error);

/* Add the query for the next page. */
void watch_scan_add_query(const struct watch_table *table, const struct watch_scan *scan,
                          struct query *query);

#endif
