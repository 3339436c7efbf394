/* lapse stock import: read every row, compare each with the server's stock, and only then write
 * those that differ. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "client/import/bulk.h"
#include "client/import/source.h"
#include "client/import/summary.h"
#include "client/reading.h"
#include "client/run.h"
#include "core/limits.h"
#include "core/record.h"

enum {
    SKU,
    ON_HAND,
    NAME,
    PRICE
};

static const struct headings headings = {
    .at = {
        [SKU] = {"sku",
                 .other_names = "variant sku|seller sku|sku code|sku id|item code|product code|"
                                "商家编码|商品编码|sku编码|规格编码|货号",
                 .is_required = true},
        [ON_HAND] = {"on_hand",
                     .other_names = "stock|quantity|qty|inventory|stock quantity|available|"
                                    "available (not editable)|variant inventory qty|"
                                    "库存|库存数|库存数量|商品库存|数量",
                     .is_required = true},
        [NAME] = {"name", .other_names = "名称|商品名称"},
        [PRICE] = {"price", .other_names = "价格"},
    }};

static const struct column change_view[] = {
    {"row", .look = LOOK_COUNT},     {"sku", .look = LOOK_ID},
    {"change", .look = LOOK_TEXT},   {"was", .look = LOOK_COUNT},
    {"on_hand", .look = LOOK_COUNT}, {"name", .look = LOOK_TEXT},
    {"price", .look = LOOK_MONEY},   {0},
};

struct stock_import {
    struct intake intake;
    struct spool rows, changes;
    struct table table;
    struct buffer json;
    int64_t created, changed, unchanged, skipped, refused;
};

static void take_row(struct intake *intake)
{
    struct stock_import *import = OWNER_OF(intake, struct stock_import, intake);
    struct text sku = intake_id(intake, SKU);
    const char *reason = intake_is_blank(intake, SKU)       ? "it has no SKU"
                         : intake_is_blank(intake, ON_HAND) ? "its quantity is blank"
                         : intake_is_total(intake, SKU)     ? "it is a total"
                                                            : NULL;
    struct buffer *json = &import->json;

    if (reason != NULL) {
        intake_remark(intake, intake->row, "skipped, because %s", reason);
        import->skipped++;
        return;
    }
    json->size = 0;
    json_open(json, '{');
    json_count(json_key(json, "on_hand"), intake_quantity(intake, ON_HAND));
    json_string(json_key(json, "name"), intake_text(intake, NAME, NOTE_BYTES_MAX));
    json_count(json_key(json, "price"), intake_money(intake, PRICE, intake->invocation->currency));
    json_close(json, '}');
    if (sku.at != NULL) {
        spool_add(&import->rows, (struct spooled){intake->row, sku, buffer_text(json)});
    }
}

static void refuse_repeat(void *intake, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        intake_fault(intake, entry.row, "sku \"%.*s\" is also on row %" PRId64 ": keep one of them",
                     TEXT_ARGS(entry.id), earlier_row);
    }
}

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

    if (on_hand < spoken_for) {
        intake_fault(&import->intake, entry.row,
                     "on_hand %" PRId64 " is less than the %" PRId64
                     " that orders and sales hold of \"%.*s\"",
                     on_hand, spoken_for, TEXT_ARGS(entry.id));
    } else if (!news_of(entry.body, stock, "on_hand").at &&
               !news_of(entry.body, stock, "name").at && !news_of(entry.body, stock, "price").at) {
        import->unchanged++;
    } else if (invocation_has(import->intake.invocation, "--dry-run")) {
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
        intake_fault(&import->intake, entry.row, "%s", problem.message);
        import->refused++;
    }
}

static int check(struct stock_import *import, struct invocation *invocation)
{
    struct intake *intake = &import->intake;
    struct error *error = &invocation->error;
    int status = intake_start(intake, invocation) ? source_read(intake) : EXIT_USAGE;

    if (status != EXIT_OK) {
        return status;
    }
    spool_sift(&import->rows, intake, refuse_repeat);
    if (intake->faults == 0) {
        status =
            bulk_send(&invocation->remote, &import->rows,
                      (struct bulk){"Comparing", "GET", "/v1/stock/{}", compare, import}, error);
    }
    table_flush(&import->table);
    return status == EXIT_OK ? intake_verdict(intake) : status;
}

int run_stock_import(struct invocation *invocation)
{
    struct stock_import import = {{.headings = headings, .take_row = take_row},
                                  .table = invocation_table(invocation)};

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
                                                          {"skipped", import.skipped},
                                                          {"refused", import.refused},
                                                          {0}});
        status = summary_status(invocation, status, import.refused);
    }
    spool_free(&import.rows);
    spool_free(&import.changes);
    buffer_free(&import.json);
    return status;
}
