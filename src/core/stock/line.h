/* Some units of one SKU, as an order or a refund lists them. A stored list has one line per SKU. */
#ifndef LAPSE_CORE_STOCK_LINE_H
#define LAPSE_CORE_STOCK_LINE_H

#include "core/stock/stock.h"

struct line {
    struct text sku;
    int64_t quantity;
    int64_t restocked;
    struct text unknown;

    struct stock *stock; /* Gathered. */
};

typedef VECTOR_OF(struct line) line_vector;

extern const struct shape line_shape;

/* NULL if no line has the SKU. */
struct line *line_find(const line_vector *lines, struct text sku);

/* A copy of `lines` in which lines of one SKU count together. */
line_vector lines_merge(struct txn *txn, const line_vector *lines);

#endif
