#include "cli/import/order_draft.h"

#include "base/json_writer.h"
#include "base/timestamp.h"
#include "cli/client/decimal.h"
#include "cli/client/reply.h"
#include "cli/import/order_fields.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

#define DIFFERS "differs from the order's first row, and must be the whole order's"

static int64_t read_deadline(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;

    if (!row_is_blank(reader, EXPIRES_AT)) {
        return row_time(reader, EXPIRES_AT);
    }
    int64_t created_at_ms = row_time(reader, CREATED_AT);
    return created_at_ms == ABSENT ? ABSENT
                                   : MIN(created_at_ms + rows->expires_in_ms, TIMESTAMP_MS_MAX);
}

static struct order_header read_header(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;
    struct order_header row = {.expires_at_ms = read_deadline(rows)};

    row.buyer = row_id(reader, BUYER);
    row.topic = row_id(reader, TOPIC);
    row.data = row_text(reader, DATA, DATA_BYTES_MAX);
    if (row.data.at != NULL && json_or_absent(row.data).at == NULL) {
        row_refuse(reader, DATA, "is not valid JSON");
    }
    row.currency = row_text(reader, CURRENCY, ID_BYTES_MAX);
    if (row.currency.at != NULL && !decimal_is_currency(row.currency)) {
        row_refuse(reader, CURRENCY, "is not a code such as CNY");
    }
    struct text currency = text_or(row.currency, rows->draft.header.currency);
    row.amount = row_money(reader, AMOUNT, text_or(currency, reader->invocation->currency));
    if (row.amount == 0 && reader->headings.found[AMOUNT].is_sum_paid) {
        row.amount = ABSENT;
    }
    return row;
}

static void check_id(struct row_reader *reader, struct text id)
{
    struct text whole = id;

    row_reader_check_new_id(reader, reader->row, id);
    if (text_take_end(&whole, TEXT(".0")) && text_to_integer(whole, &(int64_t){0})) {
        row_reader_warn(reader, reader->row,
                        "id \"%.*s\" is kept as it is, though the shop's may be %.*s",
                        TEXT_ARGS(id), TEXT_ARGS(whole));
    }
}

void order_draft_start(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;
    struct draft *draft = &rows->draft;
    struct order_header row = read_header(rows);
    struct text *texts[] = {&row.buyer, &row.currency, &row.topic, &row.data};

    if (row_is_blank(reader, EXPIRES_AT) && row_is_blank(reader, CREATED_AT)) {
        row_refuse(reader, rows->expires_in_ms > 0 ? CREATED_AT : EXPIRES_AT, "is blank");
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = arena_copy(&draft->arena, *texts[i]);
    }
    check_id(reader, draft->id);
    draft->header = row;
}

/* An order's later rows repeat its header, as a join does, or leave them blank. */
void order_draft_check(struct order_rows *rows)
{
    struct order_header first = rows->draft.header, row = read_header(rows);
    const bool differs[] = {
        [EXPIRES_AT] = row.expires_at_ms != ABSENT && row.expires_at_ms != first.expires_at_ms,
        [BUYER] = row.buyer.at && !text_equal(row.buyer, first.buyer),
        [AMOUNT] = row.amount != ABSENT && row.amount != first.amount,
        [CURRENCY] = row.currency.at && !text_equal(row.currency, first.currency),
        [TOPIC] = row.topic.at && !text_equal(row.topic, first.topic),
        [DATA] = row.data.at && !text_equal(row.data, first.data),
    };

    for (size_t field = 0; field < COUNT_OF(differs); field++) {
        if (differs[field]) {
            row_refuse(
                &rows->reader, field,
                field == AMOUNT ? DIFFERS
                    ". If it is each item's part, name it with --column 'line_amount=HEADING'"
                                : DIFFERS);
        }
    }
}

/* In a file that has each line's part of the amount, and not the whole. */
static void add_line_amount(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;
    struct order_header *order = &rows->draft.header;
    int64_t part =
        row_money(reader, LINE_AMOUNT, text_or(order->currency, reader->invocation->currency));

    if (part != ABSENT) {
        order->amount = MAX(order->amount, 0) + part;
    }
    if (order->amount > AMOUNT_MAX) {
        row_refuse(reader, LINE_AMOUNT, "makes the order's amount too large");
        order->amount = ABSENT;
    }
}

static void add_line(struct order_rows *rows, struct text sku, int64_t quantity)
{
    struct row_reader *reader = &rows->reader;
    struct buffer *lines = &rows->draft.lines;

    if (++rows->draft.line_count > ORDER_LINES_MAX) {
        row_reader_error(reader, reader->row, "an order may have %d items at most",
                         ORDER_LINES_MAX);
        return;
    }
    json_open(lines, '{');
    json_string(json_key(lines, "sku"), sku);
    json_count(json_key(lines, "quantity"), quantity);
    json_close(lines, '}');
    spool_add(&rows->lines, (struct spool_entry){.row = reader->row, .id = sku});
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
    } else if (sku.at != NULL) {
        add_line(rows, sku, quantity);
    }
}

/* All of an order's lines in one cell, as an export has them: tea=2, cup=1 */
static void read_items(struct order_rows *rows)
{
    struct row_reader *reader = &rows->reader;

    for (struct text rest = row_text(reader, ITEMS, DATA_BYTES_MAX); rest.at != NULL;) {
        struct text sku = text_split(&rest, '=');
        int64_t quantity;
        if (rest.at == NULL || sku.size == 0 || sku.size > ID_BYTES_MAX ||
            !text_to_integer(text_split(&rest, ','), &quantity) || quantity < 1 ||
            quantity > QUANTITY_MAX) {
            row_refuse(reader, ITEMS,
                       "must be like tea=2, cup=1; or ignore it with --column items=");
            return;
        }
        add_line(rows, sku, quantity);
        text_take(&rest, TEXT(" "));
    }
}

void order_draft_add_items(struct order_rows *rows)
{
    add_line_amount(rows);
    if (row_is_blank(&rows->reader, SKU) && !row_is_blank(&rows->reader, ITEMS)) {
        read_items(rows);
    } else {
        read_line(rows);
    }
}

static void write_order(struct buffer *out, const struct draft *draft,
                        const struct invocation *invocation)
{
    const struct order_header *order = &draft->header;

    json_open(out, '{');
    json_string(json_key(out, "id"), draft->id);
    json_time(json_key(out, "expires_at"), order->expires_at_ms);
    json_string(json_key(out, "buyer"), order->buyer);
    if (draft->line_count > 0) {
        json_open(json_key(out, "items"), '[');
        buffer_add(out, buffer_text(&draft->lines));
        json_close(out, ']');
    }
    json_count(json_key(out, "amount"), order->amount);
    json_string(json_key(out, "currency"),
                text_or(order->currency, invocation_value(invocation, "--currency")));
    json_string(json_key(out, "topic"),
                text_or(order->topic, invocation_value(invocation, "--topic")));
    json_string(json_key(out, "grace"), invocation_value(invocation, "--grace"));
    json_raw(json_key(out, "data"), order->data);
    json_close(out, '}');
}

void order_draft_finish(struct order_rows *rows)
{
    struct draft *draft = &rows->draft;
    struct buffer body = {0};

    if (draft->is_skipped) {
        spool_add(&rows->skipped_ids, (struct spool_entry){.row = draft->row, .id = draft->id});
        rows->skipped++;
    } else if (draft->id.at != NULL) {
        if (draft->header.amount == 0) {
            row_reader_error(
                &rows->reader, draft->row,
                "the amount is nothing to pay: leave it blank, or the order out. If that "
                "column is what has been paid so far, name another with --column "
                "'amount=HEADING', or none with --column amount=");
        }
        write_order(&body, draft, rows->reader.invocation);
        spool_add(&rows->orders, (struct spool_entry){draft->row, draft->id, buffer_text(&body)});
        rows->overdue += draft->header.expires_at_ms <= rows->now_ms;
    }
    buffer_free(&body);
    buffer_free(&draft->lines);
    arena_free(&draft->arena);
    *draft = (struct draft){0};
}
