/* /v1/sales */
#include "api/routes.h"
#include "base/duration.h"
#include "core/order/order.h"
#include "core/sale/sale.h"
#include "core/sale/sale_put.h"
#include "core/txn/limits.h"

static const struct field item_fields[] = {
    INPUT(struct sale_put_item, sku, "sku", ID, REQUIRED, ""),
    INPUT(struct sale_put_item, quantity, "quantity", INTEGER, REQUIRED, "", .max = QUANTITY_MAX),
    INPUT(struct sale_put_item, price, "price", MONEY, REQUIRED, "", .max = AMOUNT_MAX),
    INPUT(struct sale_put_item, limit_per_buyer, "limit_per_buyer", INTEGER, OPTIONAL, "", .min = 1,
          .max = QUANTITY_MAX),
    INPUT(struct sale_put_item, data, "data", JSON, OPTIONAL, "", .max = DATA_BYTES_MAX),
};

static const struct shape item_shape = {SHAPE(struct sale_put_item, item_fields)};

static const struct field put_fields[] = {
    INPUT(struct sale_put, id, "id", ID, IN_PATH, ""),
    INPUT(struct sale_put, starts_at_ms, "starts_at", TIME, REQUIRED, ""),
    INPUT(struct sale_put, ends_at_ms, "ends_at", TIME, REQUIRED, ""),
    INPUT(struct sale_put, items, "items", OBJECTS, REQUIRED, "", .min = 1, .max = SALE_ITEMS_MAX,
          .shape = &item_shape),
    INPUT(struct sale_put, name, "name", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
    INPUT(struct sale_put, expires_in_ms, "expires_in", DURATION, OPTIONAL, "", .min = 1,
          .max = DURATION_MS_MAX),
    INPUT(struct sale_put, limit_per_buyer, "limit_per_buyer", INTEGER, OPTIONAL, "", .min = 1,
          .max = QUANTITY_MAX),
    INPUT(struct sale_put, max_open_per_buyer, "max_open_per_buyer", INTEGER, OPTIONAL, "",
          .min = 1, .max = BUYER_OPEN_ORDERS_MAX),
    INPUT(struct sale_put, queue_limit, "queue_limit", INTEGER, OPTIONAL, "",
          .max = SALE_QUEUE_MAX),
    INPUT(struct sale_put, topic, "topic", ID, OPTIONAL, ""),
    INPUT(struct sale_put, data, "data", JSON, OPTIONAL, "", .max = DATA_BYTES_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    struct sale_put *put = call->input;

    put->fingerprint = call->fingerprint;
    return sale_put(&batch->txn, put, &call->verdict);
}

const struct endpoint api_sale_put = {{SHAPE(struct sale_put, put_fields)}, .decide = put};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, &sale_kind);
}

static enum outcome pause_sale(struct call *call, struct batch *batch)
{
    return sale_pause(&batch->txn, *(const struct text *)call->input, true, &call->verdict);
}

static enum outcome resume(struct call *call, struct batch *batch)
{
    return sale_pause(&batch->txn, *(const struct text *)call->input, false, &call->verdict);
}

static enum outcome end(struct call *call, struct batch *batch)
{
    return sale_end(&batch->txn, *(const struct text *)call->input, &call->verdict);
}

const struct endpoint api_sale_get = {ID_SHAPE, .decide = get};
const struct endpoint api_sale_pause = {ID_SHAPE, .decide = pause_sale, .urgent = true};
const struct endpoint api_sale_resume = {ID_SHAPE, .decide = resume};
const struct endpoint api_sale_end = {ID_SHAPE, .decide = end, .urgent = true};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    INPUT(struct listing_query, state, "state", CHOICE, OPTIONAL, "", .choices = sale_state_names),
    INPUT(struct listing_query, from_ms, "from", TIME, OPTIONAL, ""),
    INPUT(struct listing_query, to_ms, "to", TIME, OPTIONAL, ""),
};

const struct endpoint api_sale_list = LIST_ENDPOINT(list_fields, listing_of_sales, "sales");

struct buyer_read {
    struct listing_query query;
    int64_t wait_ms, while_state;
};

static const struct field buyer_fields[] = {
    INPUT(struct buyer_read, query.sale, "id", ID, IN_PATH, ""),
    INPUT(struct buyer_read, query.buyer, "buyer", ID, IN_PATH, ""),
    PAGE_FIELDS,
    INPUT(struct buyer_read, wait_ms, "wait", DURATION, OPTIONAL, "", .max = WAIT_MS_MAX),
    INPUT(struct buyer_read, while_state, "while", CHOICE, OPTIONAL, "",
          .choices = order_state_names),
};

static enum outcome prepare_buyer(struct call *call)
{
    struct buyer_read *read = call->input;

    read->query.state = ABSENT;
    call->job.watch = read->query.buyer;
    return call_wait(call, read->wait_ms);
}

/* A long poll follows the buyer's newest order. */
static enum outcome get_buyer(struct call *call, struct batch *batch)
{
    struct buyer_read *read = call->input;
    struct sale *sale = sale_open(&batch->txn, read->query.sale);
    enum outcome outcome = record_found(&batch->txn, &sale->record, &call->verdict);

    if (outcome == OUTCOME_OK) {
        outcome = call_list(call, batch);
    }
    if (outcome == OUTCOME_OK && call->listing.records.count > 0) {
        outcome = api_order_wait(call->listing.records.at[0], &read->while_state);
    }
    return outcome;
}

const struct endpoint api_sale_buyer = {
    {SHAPE(struct buyer_read, buyer_fields)},
    .prepare = prepare_buyer,
    .decide = get_buyer,
    .render = call_render_listing,
    .list = listing_of_orders,
    .plural = "orders",
};
