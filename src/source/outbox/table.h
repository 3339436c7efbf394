/* The shop's outbox table. A row waits while its `status` is null.
 *
 * Invariants:
 * - Reading takes no lock. A change locks only the rows that it names, so it never waits for a row
 *   that the shop is still inserting.
 * - A row's fingerprint covers its call, when it was made and how often it has been refused. So a
 *   row is a new call once its `status` is cleared, and so is one that reuses an id. */
#ifndef LAPSE_SOURCE_OUTBOX_TABLE_H
#define LAPSE_SOURCE_OUTBOX_TABLE_H

#include "source/outbox/config.h"

#define OUTBOX_PAGE_ROWS_MAX  1000
#define OUTBOX_PAGE_BYTES_MAX (8 * MIB)

struct outbox_table {
    const char *name;
    struct database *database;
};

struct outbox_entry {
    struct outbox_row row; /* Its id, fingerprint, method, path and body. */
    size_t body_bytes;
    int64_t refusals;
};

struct outbox_page {
    VECTOR_OF(struct outbox_entry) entries;
    bool is_last; /* No other row was waiting. */
    struct arena arena;
};

/* Add the statements that make the table. */
void outbox_table_add_schema(struct buffer *out, const char *name, bool is_mysql);

/* Read the first `rows_max` waiting rows, or as many as fill a zeroed page, by id. */
bool outbox_table_read(const struct outbox_table *table, size_t rows_max, struct outbox_page *page,
                       struct error *error);

/* Delete the rows whose calls succeeded, and mark those that were refused. A row without a status
 * is left to wait. */
bool outbox_table_settle(const struct outbox_table *table, struct outbox_page *page,
                         struct error *error);

#endif
