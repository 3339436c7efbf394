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
static int64_t read_price(struct row_reader *reader, struct text currency)
{
    bool is_on_sale = is_given(reader, SALE_PRICE);

    if (is_on_sale && (is_given(reader, SALE_STARTS) || is_given(reader, SALE_ENDS))) {
        row_reader_warn(reader, reader->row,
                        "its price is left as it is, because its sale price has dates: choose one "
                        "with --column 'price=HEADING' or --column 'sale_price=HEADING'");
        return ABSENT;
    }
    return row_money(reader, is_on_sale ? SALE_PRICE : PRICE, currency);
}

static bool has_price(const struct row_reader *reader)
{
    return !row_is_blank(reader, PRICE) || !row_is_blank(reader, SALE_PRICE);
}

/* A typed --currency stands in for a column of them. */
static bool flag_names_currency(const struct row_reader *reader)
{
    return reader->invocation->currency_is_typed && !headings_has(&reader->headings, CURRENCY);
}

static void preview_row(struct row_reader *reader)
{
    if (has_price(reader) && vocabulary_is_placeholder(row_value(reader, CURRENCY)) &&
        !flag_names_currency(reader)) {
        catalog_want(&reader->catalog, (struct line){.sku = row_value(reader, SKU)}, TEXT_ABSENT);
    }
}

/* A price is in the currency that its row names, or else in the SKU's. */
static void read_money(struct row_reader *reader, struct stock_count *count)
{
    struct text usual = reader->invocation->currency;

    count->currency = row_currency(reader, CURRENCY);
    if (count->currency.at == NULL && has_price(reader) && !flag_names_currency(reader)) {
        struct line line = {.sku = count->sku};
        usual = text_or(catalog_find(&reader->catalog, line, &reader->arena).currency, usual);
    }
    count->price = read_price(reader, text_or(count->currency, usual));
    if (count->price != ABSENT && flag_names_currency(reader)) {
        count->currency = usual;
    }
}

/* ABSENT if the row does not say, or leaves it to its product or its shop. */
static int64_t read_tracked(struct row_reader *reader)
{
    struct text word = row_value(reader, TRACKED);
    int64_t tracked = vocabulary_yes_or_no(word);

    if (headings_has(&reader->headings, TRACKER)) {
        return !row_is_blank(reader, TRACKER);
    }
    if (vocabulary_yes_or_no(row_value(reader, TRACKED_BY_SHOP)) == 1) {
        return ABSENT;
    }
    if (tracked == ABSENT && !vocabulary_is_placeholder(word) &&
        !vocabulary_reads_as(word, TEXT("parent"))) {
        row_refuse(reader, TRACKED, "must be yes or no; or ignore it with --column tracked=");
    }
    return tracked;
}

static bool is_marked_sold_out(const struct row_reader *reader)
{
    struct text word = row_value(reader, IN_STOCK);

    return vocabulary_yes_or_no(word) == 0 || vocabulary_is_sold_out(word);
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
    json_count(json_key(json, "on_hand"), count.tracked == 0 ? ABSENT : MAX(count.on_hand, 0));
    json_raw(json_key(json, "tracked"),
             count.tracked == ABSENT ? TEXT_ABSENT : text_of(count.tracked ? "true" : "false"));
    json_string(json_key(json, "currency"), count.currency);
    json_string(json_key(json, "name"), count.name);
    json_count(json_key(json, "price"), count.price);
    json_close(json, '}');
    spool_add(&rows->skus, (struct spool_entry){count.row, count.sku, buffer_text(json)});
}

static const char *reason_to_skip(struct row_reader *reader, size_t field, bool needs_count)
{
    struct text word = row_value(reader, field);

    if (row_is_blank(reader, SKU)) {
        return "it has no SKU";
    }
    if (needs_count && word.at == NULL) {
        return "its quantity is blank";
    }
    if ((needs_count && !has_count(reader, field)) || vocabulary_reads_as(word, TEXT("parent"))) {
        return arena_format(&reader->arena, "its quantity is \"%.*s\"", TEXT_ARGS(word)).at;
    }
    return row_is_total(reader, SKU) || row_is_total(reader, LOCATION) ||
                   row_is_total(reader, WAREHOUSE)
               ? "it is a total"
               : NULL;
}

/* False if the row is left out. Untracked goods never sell out, so one that has is counted. */
static bool read_units(struct row_reader *reader, struct stock_count *count)
{
    size_t field = count_field(reader);

    count->tracked = row_is_blank(reader, SKU) ? 0 : read_tracked(reader);
    if (count->tracked != 0 && !stock_fields_have_count(&reader->headings)) {
        row_refuse(reader, ON_HAND, "is missing: name its column with --column 'on_hand=HEADING'");
        return false;
    }
    const char *reason = reason_to_skip(reader, field, count->tracked != 0);
    if (reason != NULL) {
        row_reader_warn(reader, reader->row, "skipped, because %s", reason);
    } else if (count->tracked != 0) {
        count->on_hand = read_count(reader, field);
    } else if (is_marked_sold_out(reader)) {
        row_reader_warn(reader, reader->row, "it has no count and is out of stock, so it gets 0");
        count->tracked = 1;
    }
    return reason == NULL;
}

static void take_row(struct row_reader *reader)
{
    struct stock_rows *rows = OWNER_OF(reader, struct stock_rows, reader);

    if (!locations_admit(&rows->locations)) {
        rows->skipped++;
        return;
    }
    struct stock_count count = {reader->row, .sku = row_id(reader, SKU)};
    if (!read_units(reader, &count)) {
        rows->skipped++;
        return;
    }
    count.name = row_text(reader, NAME, NOTE_BYTES_MAX);
    read_money(reader, &count);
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
    reader->is_own_export = headings_has_one_of(reader->titles, "allotted");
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

    *reader = (struct row_reader){stock_fields, take_headings, preview_row, .take_row = take_row};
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
    row_reader_free(&rows->reader);
}
