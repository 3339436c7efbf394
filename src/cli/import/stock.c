/* lapse stock import: read every row, compare each with the server's stock, and only then write
 * those that differ. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/client/reply.h"
#include "cli/import/bulk.h"
#include "cli/import/import.h"
#include "cli/import/stock_fields.h"
#include "cli/import/stock_rows.h"
#include "cli/import/summary.h"

static const struct column change_view[] = {
    {"row", .look = LOOK_COUNT},     {"sku", .look = LOOK_ID},
    {"change", .look = LOOK_TEXT},   {"was", .look = LOOK_COUNT},
    {"on_hand", .look = LOOK_COUNT}, {"name", .look = LOOK_TEXT},
    {"price", .look = LOOK_MONEY},   {"currency", .look = LOOK_TEXT},
    {"tracked", .look = LOOK_TEXT},  {0},
};

struct stock_import {
    struct stock_rows rows;
    struct spool changes;
    struct table table;
    struct buffer json;
    int64_t created, changed, unchanged, refused;
    int64_t uncounted; /* Rows that had nothing to give an untracked SKU but a count. */
};

enum member {
    MEMBER_ON_HAND,
    MEMBER_NAME,
    MEMBER_PRICE,
    MEMBER_CURRENCY,
    MEMBER_TRACKED,
    MEMBER_COUNT
};

static const char *const member_names[MEMBER_COUNT] = {"on_hand", "name", "price", "currency",
                                                       "tracked"};

/* One SKU. Each value is JSON, and is absent where there is none. */
struct change {
    struct spool_entry entry;
    struct text stock; /* Absent for a new SKU. */
    struct text was[MEMBER_COUNT], wanted[MEMBER_COUNT];
};

static struct text value_of(struct text object, enum member member)
{
    struct text value = json_member(object, member_names[member]);

    return value.at != NULL && json_type_of(value) != JSON_NULL ? value : TEXT_ABSENT;
}

/* The row's value if it has one that differs from the stock's; else absent. */
static struct text changed_value(const struct change *change, enum member member)
{
    return text_equal(change->wanted[member], change->was[member]) ? TEXT_ABSENT
                                                                   : change->wanted[member];
}

static bool changes_anything(const struct change *change)
{
    bool changes = false;

    for (enum member member = 0; member < MEMBER_COUNT; member++) {
        changes |= changed_value(change, member).at != NULL;
    }
    return changes;
}

/* A count does not by itself make goods sell out that the shop has said never do. Returns whether
 * it is left out. */
static bool settle_tracking(struct row_reader *reader, struct change *change)
{
    struct spool_entry entry = change->entry;
    struct text was = change->was[MEMBER_TRACKED], *wanted = &change->wanted[MEMBER_TRACKED];

    if (text_equal(was, TEXT("true")) && text_equal(*wanted, TEXT("false"))) {
        row_reader_warn(reader, entry.row, "sku \"%.*s\" loses its count, and will never sell out",
                        TEXT_ARGS(entry.id));
    }
    if (!text_equal(was, TEXT("false")) || wanted->at != NULL) {
        return false;
    }
    if (invocation_has(reader->invocation, "--tracked")) {
        *wanted = TEXT("true");
        return false;
    }
    row_reader_warn(reader, entry.row,
                    "its count is left out, because sku \"%.*s\" is untracked: --tracked starts "
                    "counting it",
                    TEXT_ARGS(entry.id));
    change->wanted[MEMBER_ON_HAND] = TEXT_ABSENT;
    return true;
}

/* A price of 26,800 fen must not become 26,800 yen. */
static void settle_currency(struct row_reader *reader, struct change *change)
{
    if (changed_value(change, MEMBER_CURRENCY).at != NULL && change->was[MEMBER_PRICE].at != NULL &&
        change->wanted[MEMBER_PRICE].at == NULL) {
        row_reader_warn(reader, change->entry.row,
                        "its currency is left as it is, because the row has no price");
        change->wanted[MEMBER_CURRENCY] = TEXT_ABSENT;
    }
}

/* A dry run has the last two columns only if the import can change them. */
static const struct column *view_of_changes(const struct row_reader *reader)
{
    struct invocation *invocation = reader->invocation;
    struct column *view = ARENA_NEW(&invocation->arena, struct column, COUNT_OF(change_view));
    struct column *tracked = &view[COUNT_OF(change_view) - 2], *currency = tracked - 1;

    memcpy(view, change_view, sizeof change_view);
    currency->is_detail =
        !headings_has(&reader->headings, CURRENCY) && !invocation->currency_is_typed;
    tracked->is_detail = !headings_has(&reader->headings, TRACKED) &&
                         !headings_has(&reader->headings, TRACKER) &&
                         !invocation_has(invocation, "--tracked");
    return view;
}

static void show_change(struct stock_import *import, const struct change *change)
{
    struct buffer *json = &import->json;

    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "row"), change->entry.row);
    json_string(json_key(json, "sku"), change->entry.id);
    json_string(json_key(json, "change"), change->stock.at ? TEXT("changed") : TEXT("created"));
    json_raw(json_key(json, "was"), change->was[MEMBER_ON_HAND]);
    json_raw(json_key(json, "on_hand"), change->wanted[MEMBER_ON_HAND]);
    json_raw(json_key(json, "name"), changed_value(change, MEMBER_NAME));
    json_raw(json_key(json, "price"), changed_value(change, MEMBER_PRICE));
    json_raw(json_key(json, "currency"),
             text_or(change->wanted[MEMBER_CURRENCY], change->was[MEMBER_CURRENCY]));
    json_raw(json_key(json, "tracked"), changed_value(change, MEMBER_TRACKED));
    json_close(json, '}');
    table_add(&import->table, buffer_text(json));
}

/* With as_of_sold, units that sell between the comparison and the write are not put back. A SKU
 * that was deleted keeps a `sold` which cannot be read, so one that is not found has none. */
static void plan_change(struct stock_import *import, const struct change *change)
{
    struct buffer *json = &import->json;

    json->size = 0;
    json_open(json, '{');
    for (enum member member = 0; member < MEMBER_COUNT; member++) {
        json_raw(json_key(json, member_names[member]), change->wanted[member]);
    }
    if (change->wanted[MEMBER_ON_HAND].at != NULL) {
        json_count(json_key(json, "as_of_sold"), reply_count(change->stock, "sold"));
    }
    json_close(json, '}');
    spool_add(&import->changes,
              (struct spool_entry){change->entry.row, change->entry.id, buffer_text(json)});
}

static bool covers_reserved(struct row_reader *reader, const struct change *change)
{
    int64_t on_hand = reply_integer(change->entry.body, "on_hand");
    int64_t reserved =
        reply_integer(change->stock, "held") + reply_integer(change->stock, "allotted");

    if (change->wanted[MEMBER_ON_HAND].at == NULL || on_hand >= reserved) {
        return true;
    }
    row_reader_error(reader, change->entry.row,
                     "on_hand %" PRId64 " is less than the %" PRId64
                     " that orders and sales hold of \"%.*s\"",
                     on_hand, reserved, TEXT_ARGS(change->entry.id));
    return false;
}

static void compare(void *context, struct spool_entry entry, struct reply reply)
{
    struct stock_import *import = context;
    struct row_reader *reader = &import->rows.reader;
    struct change change = {entry, .stock = reply.status == 200 ? reply.body : TEXT_ABSENT};

    for (enum member member = 0; member < MEMBER_COUNT; member++) {
        change.was[member] = value_of(change.stock, member);
        change.wanted[member] = value_of(entry.body, member);
    }
    if (change.stock.at == NULL) {
        row_reader_check_new_id(reader, entry.row, entry.id);
    }
    bool is_uncounted = settle_tracking(reader, &change);
    settle_currency(reader, &change);
    if (!covers_reserved(reader, &change)) {
        return;
    }
    if (!changes_anything(&change)) {
        ++*(is_uncounted ? &import->uncounted : &import->unchanged);
    } else if (invocation_has(reader->invocation, "--dry-run")) {
        show_change(import, &change);
        ++*(change.stock.at ? &import->changed : &import->created);
    } else {
        plan_change(import, &change);
    }
}

static void count_outcome(void *context, struct spool_entry entry, struct reply reply)
{
    struct stock_import *import = context;
    struct error problem;

    if (remote_status(reply, &problem) == EXIT_OK) {
        ++*(reply.status == 201 ? &import->created : &import->changed);
    } else {
        row_reader_error(&import->rows.reader, entry.row, "%s", problem.message);
        import->refused++;
    }
}

static int check(struct stock_import *import, struct invocation *invocation)
{
    struct row_reader *reader = &import->rows.reader;
    struct error *error = &invocation->error;
    int status = stock_rows_read(&import->rows, invocation);

    if (status != EXIT_OK) {
        return status;
    }
    import->table.view = view_of_changes(reader);
    if (reader->errors == 0) {
        status =
            bulk_send(&invocation->remote, &import->rows.skus,
                      (struct bulk){"Comparing", "GET", "/v1/stock/{}", compare, import}, error);
    }
    table_flush(&import->table);
    import->rows.skipped += import->uncounted;
    return status == EXIT_OK
               ? row_reader_status(reader, import->rows.skus.count - import->uncounted,
                                   import->rows.skipped)
               : status;
}

int import_stock(struct invocation *invocation)
{
    struct stock_import import = {.table = invocation_table(invocation)};

    int status = check(&import, invocation);
    if (status == EXIT_OK) {
        status =
            bulk_send(&invocation->remote, &import.changes,
                      (struct bulk){"Importing", "PUT", "/v1/stock/{}", count_outcome, &import},
                      &invocation->error);
        summary_print(invocation, (const struct summary_count[]){{"created", import.created},
                                                                 {"changed", import.changed},
                                                                 {"unchanged", import.unchanged},
                                                                 {"skipped", import.rows.skipped},
                                                                 {"refused", import.refused},
                                                                 {0}});
        status = summary_status(invocation, status, import.refused);
    }
    stock_rows_free(&import.rows);
    spool_free(&import.changes);
    buffer_free(&import.json);
    return status;
}
