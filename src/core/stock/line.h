/* A line is a quantity of one SKU from one source, which is a sale or the SKU's own stock. It is in
 * an order, or in a refund's restock.
 *
 * Invariants:
 * - A stored list has one line for each SKU and source.
 * - `quantity` is positive, and `restocked` is between 0 and `quantity`. */
#ifndef LAPSE_CORE_STOCK_LINE_H
#define LAPSE_CORE_STOCK_LINE_H

#include "core/stock/stock.h"

struct line {
    struct text sku;
    int64_t quantity;
    int64_t price;       /* Of one unit, when the line was added; ABSENT if it had none. */
    struct text sale_id; /* Absent for the SKU's own stock. */
    int64_t restocked;   /* Of an order's line: the units that refunds have put back on sale. */
    struct text unknown;

    /* Not stored: set by order_gather(). */
    struct stock *stock;
    struct sale *sale;
};

typedef VECTOR_OF(struct line) line_vector;

extern const struct shape line_shape;

/* NULL if no line has the SKU from that source. */
struct line *line_find(const line_vector *lines, struct text sku, struct text sale_id);

/* Add a requested line from this source to `lines`, or its quantity to the one that they have.
 * Returns that line. */
struct line *lines_add(struct txn *txn, line_vector *lines, const struct line *line,
                       struct text sale_id);

/* The first line from this sale, or NULL. */
const struct line *lines_first_in_sale(const line_vector *lines, struct text sale_id);

/* How many sales they draw on. */
size_t lines_count_sales(const line_vector *lines);

#endif
