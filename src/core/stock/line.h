/* A line is a quantity of one SKU, in an order or in a refund's restock.
 *
 * Invariants:
 * - A stored list has one line for each SKU.
 * - `quantity` is positive, and `restocked` is between 0 and `quantity`. */
#ifndef LAPSE_CORE_STOCK_LINE_H
#define LAPSE_CORE_STOCK_LINE_H

#include "core/stock/stock.h"

struct line {
    struct text sku;
    int64_t quantity;
    int64_t restocked; /* Of an order's line: the units that refunds have put back on sale. */
    struct text unknown;

    struct stock *stock; /* Not stored: set by order_gather(). */
};

typedef VECTOR_OF(struct line) line_vector;

extern const struct shape line_shape;

/* NULL if no line has the SKU. */
struct line *line_find(const line_vector *lines, struct text sku);

/* A copy of `lines`, in the txn's arena, with the quantities of each SKU added into one line. */
line_vector lines_merge(struct txn *txn, const line_vector *lines);

#endif
