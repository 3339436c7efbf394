/* lapse orders import. Each order is placed under the shop's own id, so the server knows those that
 * it already has, however they came to it. */
#include <inttypes.h>

#include "cli/client/reply.h"
#include "cli/import/bulk.h"
#include "cli/import/id_table.h"
#include "cli/import/import.h"
#include "cli/import/order_rows.h"
#include "cli/import/summary.h"

struct order_import {
    struct order_rows rows;
    int64_t imported, present, differing, refused;
};

/* An order whose rows are not together is refused. Placed from its first rows alone it would hold
 * too little, which cannot be corrected, and its other rows may say that it is paid. */
static void refuse_split_order(void *reader, struct spool_entry entry, int64_t earlier_row)
{
    if (earlier_row != 0) {
        row_reader_error(reader, entry.row,
                         "order \"%.*s\" is also on row %" PRId64
                         ": sort by id, so that an order's rows are together",
                         TEXT_ARGS(entry.id), earlier_row);
    }
}

static bool is_problem(struct reply reply, struct text quoted_code)
{
    return reply.status == 409 && text_equal(json_member(reply.body, "code"), quoted_code);
}

static void count_outcome(void *context, struct spool_entry entry, struct reply reply)
{
    struct order_import *import = context;
    struct error problem;

    if (remote_status(reply, &problem) == EXIT_OK) {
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
    row_reader_error(&import->rows.reader, entry.row, "order \"%.*s\": %s", TEXT_ARGS(entry.id),
                     problem.message);
    import->refused++;
}

static int check(struct order_import *import, struct invocation *invocation)
{
    struct order_rows *rows = &import->rows;
    struct row_reader *reader = &rows->reader;
    struct error *error = &invocation->error;
    int status = order_rows_read(rows, invocation);

    if (status != EXIT_OK) {
        return status;
    }
    id_table_find_repeats(&rows->orders, &rows->skipped_ids, reader, refuse_split_order);
    return spool_is_ok(&rows->orders, error) && spool_is_ok(&rows->skipped_ids, error)
               ? row_reader_status(reader, rows->orders.count, rows->skipped)
               : EXIT_FAILED;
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
    summary_print(invocation, (const struct summary_count[]){{"orders", rows->orders.count},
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
        summary_print(invocation,
                      (const struct summary_count[]){{"orders", rows->orders.count},
                                                     {"past_their_deadline", rows->overdue},
                                                     {"skipped", rows->skipped},
                                                     {"items_skipped", rows->lines_skipped},
                                                     {0}});
    } else if (status == EXIT_OK) {
        status = place(&import, invocation);
    }
    order_rows_free(&import.rows);
    return status;
}
