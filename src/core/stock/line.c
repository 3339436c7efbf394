#include "core/stock/line.h"

/* clang-format off */
static const struct field line_fields[] = {
    FIELD(struct line, 1, sku, "sku", ID, SHOWN | REQUIRED, "The SKU."),
    FIELD(struct line, 2, quantity, "quantity", INTEGER, SHOWN | REQUIRED, "How many units.", .min = 1, .max = QUANTITY_MAX),
    STORED(struct line, 3, restocked, INTEGER),
};
/* clang-format on */

const struct shape line_shape = {STORED_SHAPE(struct line, line_fields), .name = "Line"};

struct line *line_find(const line_vector *lines, struct text sku)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (text_equal(lines->at[i].sku, sku)) {
            return &lines->at[i];
        }
    }
    return NULL;
}

line_vector lines_merge(struct txn *txn, const line_vector *lines)
{
    line_vector merged = {ARENA_NEW(&txn->arena, struct line, lines->count), 0, lines->count};

    for (size_t i = 0; i < lines->count; i++) {
        struct line *line = line_find(&merged, lines->at[i].sku);
        if (line == NULL) {
            line = &merged.at[merged.count++];
            line->sku = lines->at[i].sku;
        }
        line->quantity += lines->at[i].quantity;
    }
    return merged;
}
