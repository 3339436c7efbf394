#include "cli/import/order_lines.h"

#include "cli/client/notation.h"
#include "cli/import/order_fields.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"

#define ITEMS_BYTES_MAX (ORDER_LINES_MAX * (2 * ID_BYTES_MAX + sizeof "=1000000000000@, "))

static bool is_in_one_cell(const struct row_reader *reader)
{
    return row_is_blank(reader, SKU) && !row_is_blank(reader, ITEMS);
}

/* From a cell as an export has it: tea=2, cup=1@noon */
static bool take_line(struct text *rest, struct line *line)
{
    struct text entry = notation_take_entry(rest, TEXT(","));

    text_take(rest, TEXT(" "));
    return notation_read_line(entry, line) == NULL && line->sku.size > 0 &&
           line->sku.size <= ID_BYTES_MAX && line->quantity >= 1 && line->quantity <= QUANTITY_MAX;
}

void order_lines_want(struct row_reader *reader, struct text order_id)
{
    struct line line = {.sku = row_value(reader, SKU)};

    if (!is_in_one_cell(reader)) {
        catalog_want(&reader->catalog, line, order_id);
        return;
    }
    for (struct text rest = row_value(reader, ITEMS); rest.at && take_line(&rest, &line);) {
        catalog_want(&reader->catalog, line, order_id);
    }
}

static void add_price(struct draft *draft, int64_t price, int64_t quantity)
{
    if (price == ABSENT) {
        return;
    }
    draft->priced_count++;
    draft->prices = price > (AMOUNT_MAX - draft->prices) / quantity || draft->prices > AMOUNT_MAX
                        ? AMOUNT_MAX + 1
                        : draft->prices + price * quantity;
}

static void add_line(struct order_rows *rows, struct line line)
{
    struct row_reader *reader = &rows->reader;
    struct catalog_entry entry = catalog_find(&reader->catalog, line, &reader->arena);

    if (++rows->draft.line_count > ORDER_LINES_MAX) {
        row_reader_error(reader, reader->row, "an order may have %d items at most",
                         ORDER_LINES_MAX);
        return;
    }
    if (!entry.exists && catalog_is_first_mention(&reader->catalog, line.sku)) {
        row_reader_error(reader, reader->row,
                         "sku \"%.*s\" has no stock record: import the stock first",
                         TEXT_ARGS(line.sku));
    } else if (entry.exists && line.sale_id.at != NULL && !entry.is_in_sale) {
        row_reader_warn(reader, reader->row,
                        "sku \"%.*s\" is taken from its own stock, because no sale \"%.*s\" has it",
                        TEXT_ARGS(line.sku), TEXT_ARGS(line.sale_id));
        line.sale_id = TEXT_ABSENT;
    }
    add_price(&rows->draft, entry.price, line.quantity);
    notation_line_to_json(&rows->draft.lines, &line);
}

/* A tip, a fee or a custom item holds no stock. */
static void skip_line(struct order_rows *rows)
{
    row_reader_warn(&rows->reader, rows->reader.row, "its item is skipped, because it has no SKU%s",
                    rows->draft.header.amount == ABSENT
                        ? ". The order has no amount, so this item is not charged for"
                        : "");
    rows->lines_skipped++;
}

static void read_line(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;

    if (vocabulary_is_placeholder(row_value(reader, SKU))) {
        if (!vocabulary_is_placeholder(row_value(reader, QUANTITY))) {
            skip_line(rows);
        }
        return;
    }
    struct text sku = row_id(reader, SKU);
    int64_t quantity = row_quantity(reader, QUANTITY);

    if (row_is_blank(reader, QUANTITY)) {
        row_refuse(reader, QUANTITY,
                   headings_has(&reader->headings, QUANTITY)
                       ? "is missing: an item needs both a sku and a quantity"
                       : "is missing: name its column with --column 'quantity=HEADING', or take "
                         "the orders without their items with --column sku=");
    } else if (quantity == 0) {
        row_refuse(reader, QUANTITY, "must be at least 1");
    } else if (sku.at != NULL && quantity != ABSENT) {
        add_line(rows, (struct line){sku, quantity, .price = ABSENT});
    }
}

void order_lines_add(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;
    struct line line;

    if (!is_in_one_cell(reader)) {
        read_line(rows);
        return;
    }
    for (struct text rest = row_text(reader, ITEMS, ITEMS_BYTES_MAX); rest.at != NULL;) {
        if (!take_line(&rest, &line)) {
            row_refuse(reader, ITEMS,
                       "must be like tea=2, cup=1; or ignore it with --column items=");
            return;
        }
        add_line(rows, line);
    }
}
