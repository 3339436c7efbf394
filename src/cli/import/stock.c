/* lapse stock import: read every row, compare each with the server's stock, and only then write
 * those that differ. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/client/reading.h"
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

/* The row's value for a member if it has one and that is news, and else absent. */
static struct text news_of(struct text row, struct text stock, const char *member)
{
    struct text value = json_member(row, member);
    bool is_news =
        json_type_of(value) != JSON_NULL && !text_equal(value, json_member(stock, member));

    return is_news ? value : TEXT_ABSENT;
}

static void show_change(struct stock_import *import, struct spooled entry, struct text stock)
{
    struct buffer *json = &import->json;

    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "row"), entry.row);
    json_string(json_key(json, "sku"), entry.id);
    json_string(json_key(json, "change"), stock.at ? TEXT("changed") : TEXT("created"));
    json_raw(json_key(json, "was"), json_member(stock, "on_hand"));
    json_raw(json_key(json, "on_hand"), json_member(entry.body, "on_hand"));
    json_raw(json_key(json, "name"), news_of(entry.body, stock, "name"));
    json_raw(json_key(json, "price"), news_of(entry.body, stock, "price"));
    json_close(json, '}');
    table_add(&import->table, buffer_text(json));
}

/* With as_of_sold, units that sell between the comparing and the writing are not put back. */
static void plan_change(struct stock_import *import, struct spooled entry, struct text stock)
{
    struct buffer *json = &import->json;

    json->size = 0;
    buffer_add(json, (struct text){entry.body.at, entry.body.size - 1});
    json_count(json_key(json, "as_of_sold"), reading_count(stock, "sold"));
    json_close(json, '}');
    spool_add(&import->changes, (struct spooled){entry.row, entry.id, buffer_text(json)});
}

static void compare(void *context, struct spooled entry, struct reply reply)
{
    struct stock_import *import = context;
    struct text stock = reply.status == 200 ? reply.body : TEXT_ABSENT;
    int64_t on_hand = reading_count(entry.body, "on_hand");
    int64_t spoken_for = reading_count(stock, "held") + reading_count(stock, "allotted");

    if (stock.at == NULL) {
        intake_check_new_id(&import->rows.intake, entry.row, entry.id);
    }
    if (on_hand < spoken_for) {
        intake_fault(&import->rows.intake, entry.row,
                     "on_hand %" PRId64 " is less than the %" PRId64
                     " that orders and sales hold of \"%.*s\"",
                     on_hand, spoken_for, TEXT_ARGS(entry.id));
    } else if (!news_of(entry.body, stock, "on_hand").at &&
               !news_of(entry.body, stock, "name").at && !news_of(entry.body, stock, "price").at) {
        import->unchanged++;
    } else if (invocation_has(import->rows.intake.invocation, "--dry-run")) {
        show_change(import, entry, stock);
        ++*(stock.at ? &import->changed : &import->created);
    } else {
        plan_change(import, entry, stock);
    }
}

static void count_outcome(void *context, struct spooled entry, struct reply reply)
{
    struct stock_import *import = context;
    struct error problem;

    if (remote_judge(reply, &problem) == EXIT_OK) {
        ++*(reply.status == 201 ? &import->created : &import->changed);
    } else {
        intake_fault(&import->rows.intake, entry.row, "%s", problem.message);
        import->refused++;
    }
}

static int check(struct stock_import *import, struct invocation *invocation)
{
    struct intake *intake = &import->rows.intake;
    struct error *error = &invocation->error;
    int status = stock_rows_read(&import->rows, invocation);

    if (status != EXIT_OK) {
        return status;
    }
    if (intake->faults == 0) {
        status =
            bulk_send(&invocation->remote, &import->rows.skus,
                      (struct bulk){"Comparing", "GET", "/v1/stock/{}", compare, import}, error);
    }
    table_flush(&import->table);
    return status == EXIT_OK ? intake_verdict(intake, import->rows.skus.count, import->rows.skipped)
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
        summary_print(invocation, (const struct figure[]){{"created", import.created},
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
