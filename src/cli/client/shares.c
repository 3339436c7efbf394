/* lapse payments report: one charge for several orders, and what became of each order's share. */
#include "base/json_writer.h"
#include "cli/client/reply.h"
#include "cli/client/run.h"
#include "cli/client/terminal.h"

static const struct column share_view[] = {
    {"order", .look = LOOK_ID},
    {"state", .look = LOOK_TEXT},
    {"share", .look = LOOK_MONEY},
    {"currency", .look = LOOK_TEXT},
    {"payment", .look = LOOK_TEXT},
    {"refund", .look = LOOK_ID},
    {0},
};

/* Absent for a free order. */
static struct text share_of(struct text order, struct text transaction_id, struct arena *arena)
{
    for (struct text rest = reply_array(json_member(order, "payments")), payment;
         json_next_element(&rest, &payment);) {
        if (text_equal(json_member_text(payment, "transaction_id", arena), transaction_id)) {
            return payment;
        }
    }
    return TEXT_ABSENT;
}

static struct text row_of(struct text order, struct text share, struct arena *arena)
{
    struct buffer row = {0};

    json_open(&row, '{');
    json_raw(json_key(&row, "order"), json_member(order, "id"));
    json_raw(json_key(&row, "state"), json_member(order, "state"));
    json_raw(json_key(&row, "share"), json_member(share, "amount"));
    json_raw(json_key(&row, "currency"), json_member(share, "currency"));
    json_raw(json_key(&row, "payment"), json_member(share, "state"));
    json_raw(json_key(&row, "refund"), json_member(share, "refund"));
    json_close(&row, '}');
    return buffer_move(&row, arena);
}

/* Returns how many of the shares became refunds. */
static int64_t show_shares(struct invocation *invocation, struct text body)
{
    struct arena *arena = &invocation->arena;
    struct table table = {.view = share_view, .currency = invocation->currency};
    bool as_json = invocation_has(invocation, "--json");
    int64_t refunded = 0;

    for (struct text rest = reply_array(json_member(body, "orders")), order;
         json_next_element(&rest, &order);) {
        struct text share = share_of(order, invocation_value(invocation, "--transaction"), arena);
        refunded += json_member_text(share, "refund", arena).at != NULL;
        if (!as_json) {
            table_add(&table, row_of(order, share, arena));
        }
    }
    table_flush(&table);
    if (as_json) {
        run_show(invocation, EXIT_OK, body);
    }
    return refunded;
}

int run_payment_report(struct invocation *invocation)
{
    struct error *error = &invocation->error;
    struct reply reply = {0};
    int status = run_find_charge_currency(invocation);

    status = status == EXIT_OK ? run_send(invocation, &reply) : status;
    if (text_equal(json_member(reply.body, "code"), TEXT("\"amount_mismatch\""))) {
        error_set(error, "%s Both are in minor units.", error->message);
    }
    if (status != EXIT_OK) {
        return run_show(invocation, status, reply.body);
    }
    int64_t refunded = show_shares(invocation, reply.body);
    return refunded == 0 ? EXIT_OK
                         : FAIL(EXIT_REFUSED, error,
                                "refund_due: the charge is recorded, with " COUNTED " to go back",
                                COUNTED_ARGS(refunded, "share"));
}
