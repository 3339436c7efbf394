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
    CURRENCY,
    TRACKED,
    TRACKER,         /* Names what counts the SKU, and is blank if nothing does. */
    TRACKED_BY_SHOP, /* Where it says yes, `tracked` gives way to a setting that the file lacks. */
    IN_STOCK,        /* Of goods without a count, which a shop can still mark as sold out. */
};

extern const struct headings stock_fields;

bool stock_fields_have_count(const struct headings *headings);

/* Choose between fields that overlap, and require a count or `tracked`. */
bool stock_fields_settle(struct headings *headings, struct cells row, struct error *error);

#endif
