#include "cli/import/stock_rows.h"

#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/import/id_table.h"
#include "cli/import/input.h"
#include "cli/import/stock_fields.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

static bool has_count(const struct row_reader *reader, size_t field)
{
    return !vocabulary_is_uncounted(row_value(reader, field));
}

/* The field that has this row's count, or would have it. */
static size_t count_field(const struct row_reader *reader)
{
    if (has_count(reader, NEW_ON_HAND)) {
        return NEW_ON_HAND;
    }
    return headings_has(&reader->headings, AVAILABLE) ? AVAILABLE : ON_HAND;
}

static int64_t read_count(struct row_reader *reader, size_t field)
{
    int64_t count = 0;

    if (!vocabulary_is_sold_out(row_value(reader, field)) && !row_balance(reader, field, &count)) {
        return 0;
    }
    if (field == AVAILABLE && has_count(reader, COMMITTED)) {
        int64_t committed = row_quantity(reader, COMMITTED);
        count += MAX(committed, 0);
    }
    return count;
}

static bool is_given(const struct row_reader *reader, size_t field)
{
    return !vocabulary_is_nothing(row_value(reader, field));
}

/* A SKU has one price, and lapse would not change it when the sale began or ended. */
static int64_t read_price(struct row_reader *reader)
{
    bool is_on_sale = is_given(reader, SALE_PRICE);

    if (is_on_sale && (is_given(reader, SALE_STARTS) || is_given(reader, SALE_ENDS))) {
        row_reader_warn(reader, reader->row,
                        "its price is left as it is, because its sale price has dates: choose one "
                        "with --column 'price=HEADING' or --column 'sale_price=HEADING'");
        return ABSENT;
    }
    return row_money(reader, is_on_sale ? SALE_PRICE : PRICE, reader->invocation->currency);
}

static void add_sku(void *context, struct stock_count count)
{
    struct stock_rows *rows = context;
    struct buffer *json = &rows->json;

    if (count.on_hand < 0) {
        row_reader_warn(&rows->reader, count.row,
                        "sku \"%.*s\" is counted as %" PRId64 ", which is taken for oversold: 0",
                        TEXT_ARGS(count.sku), count.on_hand);
    } else if (count.on_hand > QUANTITY_MAX) {
        row_reader_error(&rows->reader, count.row, "the sum of its counts is too large");
    }
    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "on_hand"), MAX(count.on_hand, 0));
    json_string(json_key(json, "name"), count.name);
    json_count(json_key(json, "price"), count.price);
    json_close(json, '}');
    spool_add(&rows->skus, (struct spool_entry){count.row, count.sku, buffer_text(json)});
}

static const char *reason_to_skip(struct row_reader *reader, size_t field)
{
    if (row_is_blank(reader, SKU)) {
        return "it has no SKU";
    }
    if (row_is_blank(reader, field)) {
        return "its quantity is blank";
    }
    if (!has_count(reader, field)) {
        struct text word = row_value(reader, field);
        return arena_format(&reader->arena, "its quantity is \"%.*s\"", TEXT_ARGS(word)).at;
    }
    return row_is_total(reader, SKU) || row_is_total(reader, LOCATION) ||
                   row_is_total(reader, WAREHOUSE)
               ? "it is a total"
               : NULL;
}

static void take_row(struct row_reader *reader)
{
    struct stock_rows *rows = OWNER_OF(reader, struct stock_rows, reader);

    if (!locations_admit(&rows->locations)) {
        rows->skipped++;
        return;
    }
    struct stock_count count = {reader->row, .sku = row_id(reader, SKU)};
    size_t field = count_field(reader);
    const char *reason = reason_to_skip(reader, field);
    if (reason != NULL) {
        row_reader_warn(reader, reader->row, "skipped, because %s", reason);
        rows->skipped++;
        return;
    }
    count.on_hand = read_count(reader, field);
    count.name = row_text(reader, NAME, NOTE_BYTES_MAX);
    count.price = read_price(reader);
    if (count.sku.at != NULL && locations_are_listed(&rows->locations)) {
        locations_add(&rows->locations, count);
    } else if (count.sku.at != NULL) {
        add_sku(rows, count);
    }
}

static bool take_headings(struct row_reader *reader, struct error *error)
{
    struct stock_rows *rows = OWNER_OF(reader, struct stock_rows, reader);

    if (!stock_fields_settle(&reader->headings, reader->titles, error) ||
        !locations_start(&rows->locations, reader, error)) {
        return false;
    }
    row_reader_say_columns(reader);
    if (!headings_has(&reader->headings, SALE_PRICE)) {
        row_reader_suggest_column(reader, PRICE, "price|价");
    }
    return true;
}

static void refuse_repeat(void *reader, struct spool_entry entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        row_reader_error(reader, entry.row,
                         "sku \"%.*s\" is also on row %" PRId64
                         ": keep one of them, or add them up by "
                         "naming the column of their places with --column 'location=HEADING'",
                         TEXT_ARGS(entry.id), earlier_row);
    }
}

int stock_rows_read(struct stock_rows *rows, struct invocation *invocation)
{
    struct row_reader *reader = &rows->reader;
    struct error *error = &invocation->error;

    *reader = (struct row_reader){stock_fields, take_headings, .take_row = take_row};
    int status = row_reader_start(reader, invocation) ? input_read(reader) : EXIT_USAGE;
    if (status != EXIT_OK) {
        return status;
    }
    if (!locations_are_listed(&rows->locations)) {
        id_table_find_repeats(&rows->skus, NULL, reader, refuse_repeat);
        return EXIT_OK;
    }
    return locations_add_up(&rows->locations, rows, add_sku, error);
}

void stock_rows_free(struct stock_rows *rows)
{
    locations_free(&rows->locations);
    spool_free(&rows->skus);
    buffer_free(&rows->json);
}
