/* /v1/orders */
#include "api/routes.h"
#include "base/duration.h"
#include "core/order/checkout.h"
#include "core/settlement/payment.h"
#include "core/txn/limits.h"

static const struct field line_fields[] = {
    FIELD("sku", struct line, sku, FIELD_ID, REQUIRED),
    FIELD("quantity", struct line, quantity, FIELD_INTEGER, REQUIRED, 1, QUANTITY_MAX),
};

const struct shape api_line_shape = SHAPE(struct line, line_fields);

static const struct field place_fields[] = {
    FIELD("id", struct checkout_place, id, FIELD_ID, OPTIONAL),
    FIELD("buyer", struct checkout_place, buyer, FIELD_ID, OPTIONAL),
    FIELD("items", struct checkout_place, lines, FIELD_OBJECTS, OPTIONAL, 0, ORDER_LINES_MAX,
          .element = &api_line_shape),
    FIELD("expires_in", struct checkout_place, expires_in_ms, FIELD_DURATION, OPTIONAL, 0,
          DURATION_MS_MAX),
    FIELD("expires_at", struct checkout_place, expires_at_ms, FIELD_TIME, OPTIONAL),
    FIELD("sale", struct checkout_place, sale, FIELD_ID, OPTIONAL),
    FIELD("queue", struct checkout_place, queue, FIELD_BOOLEAN, OPTIONAL),
    FIELD("amount", struct checkout_place, amount, FIELD_INTEGER, OPTIONAL, 1, AMOUNT_MAX),
    FIELD("currency", struct checkout_place, currency, FIELD_CURRENCY, OPTIONAL),
    FIELD("grace", struct checkout_place, grace_ms, FIELD_DURATION, OPTIONAL, 0, DURATION_MS_MAX),
    FIELD("late_payment", struct checkout_place, late_payment, FIELD_CHOICE, OPTIONAL,
          .choices = late_payment_names),
    FIELD("topic", struct checkout_place, topic, FIELD_ID, OPTIONAL),
    FIELD("data", struct checkout_place, data, FIELD_JSON, OPTIONAL, 0, DATA_BYTES_MAX),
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
    struct checkout_place *place = call->input;

    place->fingerprint = call->fingerprint;
    place->id = place->id.at ? place->id : make_id(call);
    return OUTCOME_OK;
}

static enum outcome place(struct call *call, struct batch *batch)
{
    return checkout_place(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_place = {SHAPE(struct checkout_place, place_fields),
                                         .prepare = prepare_place, .decide = place,
                                         .needs_body = true};

struct order_read {
    struct text id;
    int64_t wait_ms, while_state;
};

static const struct field get_fields[] = {
    FIELD("id", struct order_read, id, FIELD_ID, IN_PATH),
    FIELD("wait", struct order_read, wait_ms, FIELD_DURATION, OPTIONAL, 0, WAIT_MS_MAX),
    FIELD("while", struct order_read, while_state, FIELD_CHOICE, OPTIONAL,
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
    enum outcome outcome = call_read(call, batch, RECORD_ORDER);

    return outcome == OUTCOME_OK ? api_order_wait(call->verdict.record, &read->while_state)
                                 : outcome;
}

const struct endpoint api_order_get = {SHAPE(struct order_read, get_fields), .prepare = prepare_get,
                                       .decide = get};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    FIELD("state", struct listing_query, state, FIELD_CHOICE, OPTIONAL,
          .choices = order_state_names),
    FIELD("buyer", struct listing_query, buyer, FIELD_ID, OPTIONAL),
    FIELD("sale", struct listing_query, sale, FIELD_ID, OPTIONAL),
    FIELD("transaction_id", struct listing_query, transaction_id, FIELD_ID, OPTIONAL),
};

const struct endpoint api_order_list = LIST_ENDPOINT(list_fields, listing_of_orders, "orders");

static const struct field pay_fields[] = {
    FIELD("id", struct payment_report, order_id, FIELD_ID, IN_PATH),
    FIELD("transaction_id", struct payment_report, transaction_id, FIELD_ID, REQUIRED),
    FIELD("amount", struct payment_report, amount, FIELD_INTEGER, OPTIONAL, 1, AMOUNT_MAX),
};

static enum outcome pay(struct call *call, struct batch *batch)
{
    return payment_report(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_pay = {SHAPE(struct payment_report, pay_fields), .decide = pay,
                                       .urgent = true};

static const char *const if_paid_names[] = {
    [IF_PAID_KEEP] = "keep", [IF_PAID_REFUND] = "refund", NULL};

static const struct field cancel_fields[] = {
    FIELD("id", struct checkout_cancel, id, FIELD_ID, IN_PATH),
    FIELD("reason", struct checkout_cancel, reason, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
    FIELD("if_paid", struct checkout_cancel, if_paid, FIELD_CHOICE, OPTIONAL,
          .choices = if_paid_names),
};

static enum outcome cancel(struct call *call, struct batch *batch)
{
    return checkout_cancel(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_cancel = {SHAPE(struct checkout_cancel, cancel_fields),
                                          .decide = cancel, .urgent = true};

static const struct field extend_fields[] = {
    FIELD("id", struct checkout_extend, id, FIELD_ID, IN_PATH),
    FIELD("expires_at", struct checkout_extend, expires_at_ms, FIELD_TIME, REQUIRED),
};

static enum outcome extend(struct call *call, struct batch *batch)
{
    return checkout_extend(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_order_extend = {SHAPE(struct checkout_extend, extend_fields),
                                          .decide = extend};
