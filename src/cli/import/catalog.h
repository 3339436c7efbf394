/* What the server has for the SKUs and sales that an import's rows name, in a table on disk. A sum
 * cannot be read until its currency is known, so this is fetched before the rows are checked.
 *
 * A zeroed catalog is empty. Say what is wanted, fetch once, and then find. */
#ifndef LAPSE_CLI_IMPORT_CATALOG_H
#define LAPSE_CLI_IMPORT_CATALOG_H

#include "cli/client/remote.h"
#include "cli/import/id_table.h"
#include "core/stock/line.h"

struct catalog {
    struct spool skus, sales; /* Those that are wanted, with repeats. */
    struct spool lines;       /* Those that were wanted for an order, each with its id. */
    struct id_table table;
    bool has_currencies;
};

struct catalog_entry {
    bool exists;
    bool is_in_sale;      /* The line's sale sells the SKU, and has not ended. */
    int64_t price;        /* The sale's or the SKU's, or ABSENT. */
    struct text currency; /* Absent if neither has one. */
};

/* Want a line's SKU and sale; and, unless `order_id` is absent, that order's currency. */
void catalog_want(struct catalog *catalog, struct line line, struct text order_id);

/* Returns an exit status. */
int catalog_fetch(struct catalog *catalog, struct remote *remote, struct error *error);

struct catalog_entry catalog_find(struct catalog *catalog, struct line line, struct arena *arena);

/* That of the first of its lines that has one; else absent. */
struct text catalog_order_currency(struct catalog *catalog, struct text order_id,
                                   struct arena *arena);

/* True only the first time that it is called for a SKU that was wanted. */
bool catalog_is_first_mention(struct catalog *catalog, struct text sku);

bool catalog_is_ok(const struct catalog *catalog, struct error *error);
void catalog_free(struct catalog *catalog);

#endif
