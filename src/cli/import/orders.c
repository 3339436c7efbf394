/* lapse orders import. Each order is placed under the shop's own id, so the server knows those that
 * it already has, however they came to it. */
#include <inttypes.h>

#include "cli/client/reading.h"
#include "cli/import/bulk.h"
#include "cli/import/id_table.h"
#include "cli/import/import.h"
#include "cli/import/order_rows.h"
#include "cli/import/summary.h"

struct order_import {
    struct order_rows rows;
    struct spool skus;
    int64_t imported, present, differing, refused;
};

/* Placing the first part alone would leave an order that holds too little, and cannot be mended.
 * And another part may say that it is paid. */
static void refuse_scattered(void *intake, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        intake_fault(intake, entry.row,
                     "order \"%.*s\" is also on row %" PRId64
                     ": sort by id, so that an order's rows are together",
                     TEXT_ARGS(entry.id), earlier_row);
    }
}

static void keep_first(void *skus, struct spooled entry, int64_t earlier_row)
{
    if (earlier_row == 0) {
        spool_add(skus, entry);
    }
}

static void refuse_unknown_sku(void *intake, struct spooled entry, struct reply reply)
{
    if (reply.status != 200) {
        intake_fault(intake, entry.row, "sku \"%.*s\" has no stock record: import the stock first",
                     TEXT_ARGS(entry.id));
    }
}

static bool is_problem(struct reply reply, struct text quoted_code)
{
    return reply.status == 409 && text_equal(json_member(reply.body, "code"), quoted_code);
}

static void count_outcome(void *context, struct spooled entry, struct reply reply)
{
    struct order_import *import = context;
    struct error problem;

    if (remote_judge(reply, &problem) == EXIT_OK) {
        ++*(reply.status == 201 ? &import->imported : &import->present);
        return;
    }
    if (is_problem(reply, TEXT("\"id_conflict\""))) {
        import->present++;
        import->differing++;
        return;
    }
    if (is_problem(reply, TEXT("\"price_missing\""))) {
        struct text sku = json_member(reply.body, "sku");
        error_set(&problem,
                  "price_missing: it has no amount, and sku %.*s has no price. Give it an amount, "
                  "or set the price",
                  TEXT_ARGS(sku));
    }
    intake_fault(&import->rows.intake, entry.row, "order \"%.*s\": %s", TEXT_ARGS(entry.id),
                 problem.message);
    import->refused++;
}

static int check(struct order_import *import, struct invocation *invocation)
{
    struct order_rows *rows = &import->rows;
    struct intake *intake = &rows->intake;
    struct error *error = &invocation->error;
    int status = order_rows_read(rows, invocation);

    if (status != EXIT_OK) {
        return status;
    }
    id_table_sift(&rows->orders, &rows->passed_over, intake, refuse_scattered);
    id_table_sift(&rows->lines, NULL, &import->skus, keep_first);
    if (!spool_is_sound(&rows->orders, error) || !spool_is_sound(&rows->passed_over, error) ||
        !spool_is_sound(&rows->lines, error)) {
        return EXIT_FAILED;
    }
    if (intake->faults == 0) {
        status = bulk_send(
            &invocation->remote, &import->skus,
            (struct bulk){"Checking SKUs", "GET", "/v1/stock/{}", refuse_unknown_sku, intake},
            error);
    }
    return status == EXIT_OK ? intake_verdict(intake, rows->orders.count, rows->skipped) : status;
}

static int place(struct order_import *import, struct invocation *invocation)
{
    struct order_rows *rows = &import->rows;
    int status = bulk_send(&invocation->remote, &rows->orders,
                           (struct bulk){"Importing", "POST", "/v1/orders", count_outcome, import},
                           &invocation->error);

    if (import->differing > 0) {
        terminal_say("Left alone: " COUNTED " that lapse already has with other content.",
                     COUNTED_ARGS(import->differing, "order"));
    }
    summary_print(invocation, (const struct figure[]){{"orders", rows->orders.count},
                                                      {"past_their_deadline", rows->overdue},
                                                      {"imported", import->imported},
                                                      {"already_there", import->present},
                                                      {"refused", import->refused},
                                                      {"skipped", rows->skipped},
                                                      {"items_skipped", rows->lines_skipped},
                                                      {0}});
    return summary_status(invocation, status, import->refused);
}

int import_orders(struct invocation *invocation)
{
    struct order_import import = {0};
    const struct order_rows *rows = &import.rows;
    int status = check(&import, invocation);

    if (status == EXIT_OK && invocation_has(invocation, "--dry-run")) {
        summary_print(invocation, (const struct figure[]){{"orders", rows->orders.count},
                                                          {"past_their_deadline", rows->overdue},
                                                          {"skipped", rows->skipped},
                                                          {"items_skipped", rows->lines_skipped},
                                                          {0}});
    } else if (status == EXIT_OK) {
        status = place(&import, invocation);
    }
    order_rows_free(&import.rows);
    spool_free(&import.skus);
    return status;
}
