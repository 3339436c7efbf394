/* Building the request for one order, from the reader's current row. An order's rows are
 * consecutive, so one draft at a time is enough. */
#ifndef LAPSE_CLI_IMPORT_ORDER_DRAFT_H
#define LAPSE_CLI_IMPORT_ORDER_DRAFT_H

#include "cli/import/order_rows.h"

/* Take the header from the order's first row, or check a later row's against them. */
void order_draft_start(struct order_rows *rows);
void order_draft_check(struct order_rows *rows);

/* Add the row's items, its charges and its part of the amount. */
void order_draft_add_row(struct order_rows *rows);

/* Spool the order, if one was started, and empty the draft. */
void order_draft_finish(struct order_rows *rows);

#endif
