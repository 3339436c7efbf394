#include "core/stock/line.h"

/* clang-format off */
static const struct field line_fields[] = {
    FIELD(struct line, 1, sku, "sku", ID, SHOWN | REQUIRED, "The SKU."),
    FIELD(struct line, 2, quantity, "quantity", INTEGER, SHOWN | REQUIRED, "How many units.", .min = 1, .max = QUANTITY_MAX),
    FIELD(struct line, 4, price, "price", MONEY, SHOWN | OPTIONAL | NULLABLE,
          "Of one unit, when the line was added; null if it had none. It comes from the SKU or the sale. "
          "A request that repeats it is refused if it differs.", .max = AMOUNT_MAX),
    FIELD(struct line, 5, sale_id, "sale", ID, SHOWN | OPTIONAL | NULLABLE, "The sale that its units come from; null for the SKU's own stock. Defaults to the order's."),
    STORED(struct line, 3, restocked, INTEGER),
};
/* clang-format on */

const struct shape line_shape = {STORED_SHAPE(struct line, line_fields), .name = "Line"};

struct line *line_find(const line_vector *lines, struct text sku, struct text sale_id)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (text_equal(lines->at[i].sku, sku) && text_equal(lines->at[i].sale_id, sale_id)) {
            return &lines->at[i];
        }
    }
    return NULL;
}

struct line *lines_add(struct txn *txn, line_vector *lines, const struct line *line,
                       struct text sale_id)
{
    struct line *merged = line_find(lines, line->sku, sale_id);

    if (merged == NULL) {
        merged = ARENA_PUSH(&txn->arena, *lines);
        *merged = (struct line){line->sku, .price = ABSENT, .sale_id = sale_id};
    }
    merged->quantity += line->quantity;

    /* If they state two prices, one is wrong. The result is then no SKU's price, and is refused. */
    int64_t price = number_or(line->price, merged->price);
    merged->price = number_or(merged->price, price) == price ? price : INT64_MAX;
    return merged;
}

const struct line *lines_first_in_sale(const line_vector *lines, struct text sale_id)
{
    for (size_t i = 0; i < lines->count && sale_id.at != NULL; i++) {
        if (text_equal(lines->at[i].sale_id, sale_id)) {
            return &lines->at[i];
        }
    }
    return NULL;
}

size_t lines_count_sales(const line_vector *lines)
{
    size_t count = 0;

    for (size_t i = 0; i < lines->count; i++) {
        count += lines_first_in_sale(lines, lines->at[i].sale_id) == &lines->at[i];
    }
    return count;
}
