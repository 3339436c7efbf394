/* /v1/orders */
#include "api/routes.h"
#include "base/duration.h"
#include "core/order/checkout.h"
#include "core/settlement/payment.h"
#include "core/txn/limits.h"

static const struct field place_fields[] = {
    INPUT(struct order_input, expires_in_ms, "expires_in", DURATION, OPTIONAL | NULLABLE, "",
          .max = DURATION_MS_MAX, DEFAULT(ORDER_EXPIRES_IN_MS_DEFAULT)),
    INPUT(struct order_input, queue, "queue", BOOLEAN, OPTIONAL, ""),
};

/* An id of ours starts with the time, so that new orders are stored next to each other. */
static struct text make_id(struct call *call)
{
    struct buffer id = buffer_over(arena_alloc(&call->exchange->arena, 33), 33);

    buffer_add_hex(&id, (uint64_t)clock_wall_us() << 8);
    buffer_add_hex(&id, random_next(&call->api->random));
    return buffer_text(&id);
}

static enum outcome prepare_place(struct call *call)
{
    struct order *order = call->input;

    order->fingerprint = call->fingerprint;
    order->record.id = order->record.id.at ? order->record.id : make_id(call);
    return OUTCOME_OK;
}

static enum outcome place(struct call *call, struct batch *batch)
{
    return checkout_place(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_place = {
    {SHAPE(struct order_input, place_fields), .base = &order_shape},
    .prepare = prepare_place,
    .decide = place,
    .needs_body = true};

struct order_read {
    struct text id;
    int64_t wait_ms, while_state;
};

static const struct field get_fields[] = {
    INPUT(struct order_read, id, "id", ID, IN_PATH, ""),
    INPUT(struct order_read, wait_ms, "wait", DURATION, OPTIONAL, "", .max = WAIT_MS_MAX),
    INPUT(struct order_read, while_state, "while", CHOICE, OPTIONAL, "",
          .choices = order_state_names),
};

static enum outcome prepare_get(struct call *call)
{
    const struct order_read *read = call->input;

    call->job.watch = read->id;
    return call_wait(call, read->wait_ms);
}

enum outcome api_order_wait(const struct record *order, int64_t *while_state)
{
    int64_t state = ((const struct order *)order)->state;

    *while_state = number_or(*while_state, state);
    return state == *while_state ? OUTCOME_WAITING : OUTCOME_OK;
}

static enum outcome get(struct call *call, struct batch *batch)
{
    struct order_read *read = call->input;
    enum outcome outcome = call_read(call, batch, &order_kind);

    return outcome == OUTCOME_OK ? api_order_wait(call->verdict.record, &read->while_state)
                                 : outcome;
}

const struct endpoint api_order_get = {
    {SHAPE(struct order_read, get_fields)}, .prepare = prepare_get, .decide = get};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    INPUT(struct listing_query, state, "state", CHOICE, OPTIONAL, "", .choices = order_state_names),
    INPUT(struct listing_query, buyer, "buyer", ID, OPTIONAL, ""),
    INPUT(struct listing_query, sale, "sale", ID, OPTIONAL, ""),
    INPUT(struct listing_query, transaction_id, "transaction_id", ID, OPTIONAL, ""),
};

const struct endpoint api_order_list = LIST_ENDPOINT(list_fields, listing_of_orders, "orders");

static const struct field pay_fields[] = {
    INPUT(struct payment_report, order_id, "id", ID, IN_PATH, ""),
    INPUT(struct payment_report, transaction_id, "transaction_id", ID, REQUIRED, ""),
    INPUT(struct payment_report, amount, "amount", MONEY, OPTIONAL, "", .min = 1,
          .max = AMOUNT_MAX),
};

static enum outcome pay(struct call *call, struct batch *batch)
{
    return payment_report(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_pay = {
    {SHAPE(struct payment_report, pay_fields)}, .decide = pay, .urgent = true};

static const char *const if_paid_names[] = {
    [IF_PAID_KEEP] = "keep", [IF_PAID_REFUND] = "refund", NULL};

static const struct field cancel_fields[] = {
    INPUT(struct checkout_cancel, id, "id", ID, IN_PATH, ""),
    INPUT(struct checkout_cancel, reason, "reason", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
    INPUT(struct checkout_cancel, if_paid, "if_paid", CHOICE, OPTIONAL, "",
          .choices = if_paid_names),
};

static enum outcome cancel(struct call *call, struct batch *batch)
{
    return checkout_cancel(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_cancel = {
    {SHAPE(struct checkout_cancel, cancel_fields)}, .decide = cancel, .urgent = true};

static const struct field extend_fields[] = {
    INPUT(struct checkout_extend, id, "id", ID, IN_PATH, ""),
    INPUT(struct checkout_extend, expires_at_ms, "expires_at", TIME, REQUIRED, ""),
};

static enum outcome extend(struct call *call, struct batch *batch)
{
    return checkout_extend(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_extend = {{SHAPE(struct checkout_extend, extend_fields)},
                                          .decide = extend};
