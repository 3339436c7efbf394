/* The fields of an import of stock, and the headings that shops give them. */
#ifndef LAPSE_CLI_IMPORT_STOCK_FIELDS_H
#define LAPSE_CLI_IMPORT_STOCK_FIELDS_H

#include "cli/import/headings.h"

enum {
    SKU,
    ON_HAND,
    NEW_ON_HAND, /* Replaces on_hand, on the rows that have it. */
    AVAILABLE,   /* With `committed`, stands in for on_hand in a file that lacks it. */
    COMMITTED,
    LOCATION,
    WAREHOUSE,
    NAME,
    PRICE,
    SALE_PRICE, /* Replaces the price, which is then the crossed-out one. */
    SALE_STARTS,
    SALE_ENDS,
};

extern const struct headings stock_fields;

/* Choose between fields that overlap, and require a count. */
bool stock_fields_settle(struct headings *headings, struct cells row, struct error *error);

#endif
