/* Records on standard output: in columns for a person, or as one line of JSON each. */
#ifndef LAPSE_CLI_CLIENT_TABLE_H
#define LAPSE_CLI_CLIENT_TABLE_H

#include "cli/client/view.h"

struct cell {
    struct text text; /* Ready for the terminal. */
    size_t width;
};

struct table_row {
    const struct cell *cells;
};

/* Fill in the first three members. Rows wait until their columns' widths are known, a thousand at
 * most; later ones can only widen a column. */
struct table {
    const struct column *view;
    struct text currency; /* For records that name none. */
    bool as_json;

    bool is_uncut; /* A long cell is shown whole. */
    int64_t count;
    size_t widths[VIEW_COLUMNS_MAX];
    struct arena arena;
    VECTOR_OF(struct table_row) waiting;
};

void table_add(struct table *table, struct text record);

/* Print the rows that wait. After that, the table holds nothing to free. */
void table_flush(struct table *table);

/* Print one record in full, a member to a line, in place of adding it as a row. */
void table_show_one(const struct table *table, struct text record);

#endif
