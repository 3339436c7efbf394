/* lapse stock import: read every row, compare each with the server's stock, and only then write
 * those that differ. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/client/reply.h"
#include "cli/import/bulk.h"
#include "cli/import/import.h"
#include "cli/import/stock_rows.h"
#include "cli/import/summary.h"

static const struct column change_view[] = {
    {"row", .look = LOOK_COUNT},     {"sku", .look = LOOK_ID},
    {"change", .look = LOOK_TEXT},   {"was", .look = LOOK_COUNT},
    {"on_hand", .look = LOOK_COUNT}, {"name", .look = LOOK_TEXT},
    {"price", .look = LOOK_MONEY},   {0},
};

struct stock_import {
    struct stock_rows rows;
    struct spool changes;
    struct table table;
    struct buffer json;
    int64_t created, changed, unchanged, refused;
};

/* The row's value for a member if it has one that differs from the stock's; else absent. */
static struct text changed_value(struct text row, struct text stock, const char *member)
{
    struct text value = json_member(row, member);
    bool is_changed =
        json_type_of(value) != JSON_NULL && !text_equal(value, json_member(stock, member));

    return is_changed ? value : TEXT_ABSENT;
}

static void show_change(struct stock_import *import, struct spool_entry entry, struct text stock)
{
    struct buffer *json = &import->json;

    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "row"), entry.row);
    json_string(json_key(json, "sku"), entry.id);
    json_string(json_key(json, "change"), stock.at ? TEXT("changed") : TEXT("created"));
    json_raw(json_key(json, "was"), json_member(stock, "on_hand"));
    json_raw(json_key(json, "on_hand"), json_member(entry.body, "on_hand"));
    json_raw(json_key(json, "name"), changed_value(entry.body, stock, "name"));
    json_raw(json_key(json, "price"), changed_value(entry.body, stock, "price"));
    json_close(json, '}');
    table_add(&import->table, buffer_text(json));
}

/* With as_of_sold, units that sell between the comparison and the write are not put back. */
static void plan_change(struct stock_import *import, struct spool_entry entry, struct text stock)
{
    struct buffer *json = &import->json;

    json->size = 0;
    buffer_add(json, (struct text){entry.body.at, entry.body.size - 1});
    json_count(json_key(json, "as_of_sold"), reply_integer(stock, "sold"));
    json_close(json, '}');
    spool_add(&import->changes, (struct spool_entry){entry.row, entry.id, buffer_text(json)});
}

static void compare(void *context, struct spool_entry entry, struct reply reply)
{
    struct stock_import *import = context;
    struct text stock = reply.status == 200 ? reply.body : TEXT_ABSENT;
    int64_t on_hand = reply_integer(entry.body, "on_hand");
    int64_t reserved = reply_integer(stock, "held") + reply_integer(stock, "allotted");

    if (stock.at == NULL) {
        row_reader_check_new_id(&import->rows.reader, entry.row, entry.id);
    }
    if (on_hand < reserved) {
        row_reader_error(&import->rows.reader, entry.row,
                         "on_hand %" PRId64 " is less than the %" PRId64
                         " that orders and sales hold of \"%.*s\"",
                         on_hand, reserved, TEXT_ARGS(entry.id));
    } else if (!changed_value(entry.body, stock, "on_hand").at &&
               !changed_value(entry.body, stock, "name").at &&
               !changed_value(entry.body, stock, "price").at) {
        import->unchanged++;
    } else if (invocation_has(import->rows.reader.invocation, "--dry-run")) {
        show_change(import, entry, stock);
        ++*(stock.at ? &import->changed : &import->created);
    } else {
        plan_change(import, entry, stock);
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
    if (reader->errors == 0) {
        status =
            bulk_send(&invocation->remote, &import->rows.skus,
                      (struct bulk){"Comparing", "GET", "/v1/stock/{}", compare, import}, error);
    }
    table_flush(&import->table);
    return status == EXIT_OK
               ? row_reader_status(reader, import->rows.skus.count, import->rows.skipped)
               : status;
}

int import_stock(struct invocation *invocation)
{
    struct stock_import import = {.table = invocation_table(invocation)};

    import.table.view = change_view;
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
