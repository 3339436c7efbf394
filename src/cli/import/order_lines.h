/* The items on an order's rows: a SKU and a quantity on each, or all of them in one cell. */
#ifndef LAPSE_CLI_IMPORT_ORDER_LINES_H
#define LAPSE_CLI_IMPORT_ORDER_LINES_H

#include "cli/import/order_rows.h"

/* Tell the catalog of the current row's items, unchecked; see catalog_want(). */
void order_lines_want(struct row_reader *reader, struct text order_id);

/* Add the current row's items to the draft. */
void order_lines_add(struct order_rows *rows);

#endif
