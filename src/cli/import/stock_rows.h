/* From the rows of a file to one request for each SKU. */
#ifndef LAPSE_CLI_IMPORT_STOCK_ROWS_H
#define LAPSE_CLI_IMPORT_STOCK_ROWS_H

#include "cli/import/locations.h"

struct stock_rows {
    struct row_reader reader;
    struct locations locations;
    struct spool skus; /* Each with its request, in which null leaves the SKU's as it is. */
    struct buffer json;
    int64_t skipped;
};

/* Read the invocation's file to its end, and return an exit status. Bad rows are counted in the
 * reader. `rows` starts zeroed, and is to be freed whatever the result. */
int stock_rows_read(struct stock_rows *rows, struct invocation *invocation);
void stock_rows_free(struct stock_rows *rows);

#endif
