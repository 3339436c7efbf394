#include "cli/import/stock_rows.h"

#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/import/id_table.h"
#include "cli/import/source.h"
#include "cli/import/stock_fields.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

static bool has_count(const struct intake *intake, size_t field)
{
    return !vocabulary_is_uncounted(intake_value(intake, field));
}

/* The field that has this row's count, or would have it. */
static size_t count_field(const struct intake *intake)
{
    if (has_count(intake, NEW_ON_HAND)) {
        return NEW_ON_HAND;
    }
    return headings_has(&intake->headings, AVAILABLE) ? AVAILABLE : ON_HAND;
}

static int64_t read_count(struct intake *intake, size_t field)
{
    int64_t count = 0;

    if (!vocabulary_is_sold_out(intake_value(intake, field)) &&
        !intake_balance(intake, field, &count)) {
        return 0;
    }
    if (field == AVAILABLE && has_count(intake, COMMITTED)) {
        int64_t committed = intake_quantity(intake, COMMITTED);
        count += MAX(committed, 0);
    }
    return count;
}

static bool is_given(const struct intake *intake, size_t field)
{
    return !vocabulary_is_nothing(intake_value(intake, field));
}

/* A SKU has one price, and lapse would not change it when the sale began or ended. */
static int64_t read_price(struct intake *intake)
{
    bool is_on_sale = is_given(intake, SALE_PRICE);

    if (is_on_sale && (is_given(intake, SALE_STARTS) || is_given(intake, SALE_ENDS))) {
        intake_remark(intake, intake->row,
                      "its price is left as it is, because its sale price has dates: choose one "
                      "with --column 'price=HEADING' or --column 'sale_price=HEADING'");
        return ABSENT;
    }
    return intake_money(intake, is_on_sale ? SALE_PRICE : PRICE, intake->invocation->currency);
}

static void add_sku(void *context, struct stock_count count)
{
    struct stock_rows *rows = context;
    struct buffer *json = &rows->json;

    if (count.on_hand < 0) {
        intake_remark(&rows->intake, count.row,
                      "sku \"%.*s\" is counted as %" PRId64 ", which is taken for oversold: 0",
                      TEXT_ARGS(count.sku), count.on_hand);
    } else if (count.on_hand > QUANTITY_MAX) {
        intake_fault(&rows->intake, count.row, "the sum of its counts is too large");
    }
    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "on_hand"), MAX(count.on_hand, 0));
    json_string(json_key(json, "name"), count.name);
    json_count(json_key(json, "price"), count.price);
    json_close(json, '}');
    spool_add(&rows->skus, (struct spooled){count.row, count.sku, buffer_text(json)});
}

static const char *reason_to_skip(struct intake *intake, size_t field)
{
    if (intake_is_blank(intake, SKU)) {
        return "it has no SKU";
    }
    if (intake_is_blank(intake, field)) {
        return "its quantity is blank";
    }
    if (!has_count(intake, field)) {
        struct text word = intake_value(intake, field);
        return arena_format(&intake->arena, "its quantity is \"%.*s\"", TEXT_ARGS(word)).at;
    }
    return intake_is_total(intake, SKU) || intake_is_total(intake, LOCATION) ||
                   intake_is_total(intake, WAREHOUSE)
               ? "it is a total"
               : NULL;
}

static void take_row(struct intake *intake)
{
    struct stock_rows *rows = OWNER_OF(intake, struct stock_rows, intake);

    if (!locations_admit(&rows->locations)) {
        rows->skipped++;
        return;
    }
    struct stock_count count = {intake->row, .sku = intake_id(intake, SKU)};
    size_t field = count_field(intake);
    const char *reason = reason_to_skip(intake, field);
    if (reason != NULL) {
        intake_remark(intake, intake->row, "skipped, because %s", reason);
        rows->skipped++;
        return;
    }
    count.on_hand = read_count(intake, field);
    count.name = intake_text(intake, NAME, NOTE_BYTES_MAX);
    count.price = read_price(intake);
    if (count.sku.at != NULL && locations_are_listed(&rows->locations)) {
        locations_add(&rows->locations, count);
    } else if (count.sku.at != NULL) {
        add_sku(rows, count);
    }
}

static bool take_headings(struct intake *intake, struct error *error)
{
    struct stock_rows *rows = OWNER_OF(intake, struct stock_rows, intake);

    if (!stock_fields_settle(&intake->headings, intake->titles, error) ||
        !locations_start(&rows->locations, intake, error)) {
        return false;
    }
    intake_say_columns(intake);
    if (!headings_has(&intake->headings, SALE_PRICE)) {
        intake_suggest_column(intake, PRICE, "price|价");
    }
    return true;
}

static void refuse_repeat(void *intake, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        intake_fault(intake, entry.row,
                     "sku \"%.*s\" is also on row %" PRId64 ": keep one of them, or add them up by "
                     "naming the column of their places with --column 'location=HEADING'",
                     TEXT_ARGS(entry.id), earlier_row);
    }
}

int stock_rows_read(struct stock_rows *rows, struct invocation *invocation)
{
    struct intake *intake = &rows->intake;
    struct error *error = &invocation->error;

    *intake = (struct intake){stock_fields, take_headings, .take_row = take_row};
    int status = intake_start(intake, invocation) ? source_read(intake) : EXIT_USAGE;
    if (status != EXIT_OK) {
        return status;
    }
    if (!locations_are_listed(&rows->locations)) {
        id_table_sift(&rows->skus, NULL, intake, refuse_repeat);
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
