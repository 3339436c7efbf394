/* /v1/sales */
#include "api/routes.h"
#include "base/duration.h"
#include "core/order/order.h"
#include "core/sale/sale.h"
#include "core/sale/sale_put.h"
#include "core/txn/limits.h"

static const struct field item_fields[] = {
    FIELD("sku", struct sale_put_item, sku, FIELD_ID, REQUIRED),
    FIELD("quantity", struct sale_put_item, quantity, FIELD_INTEGER, REQUIRED, 0, QUANTITY_MAX),
    FIELD("price", struct sale_put_item, price, FIELD_INTEGER, REQUIRED, 0, AMOUNT_MAX),
    FIELD("limit_per_buyer", struct sale_put_item, limit_per_buyer, FIELD_INTEGER, OPTIONAL, 1,
          QUANTITY_MAX),
    FIELD("data", struct sale_put_item, data, FIELD_JSON, OPTIONAL, 0, DATA_BYTES_MAX),
};

static const struct shape item_shape = SHAPE(struct sale_put_item, item_fields);

static const struct field put_fields[] = {
    FIELD("id", struct sale_put, id, FIELD_ID, IN_PATH),
    FIELD("starts_at", struct sale_put, starts_at_ms, FIELD_TIME, REQUIRED),
    FIELD("ends_at", struct sale_put, ends_at_ms, FIELD_TIME, REQUIRED),
    FIELD("items", struct sale_put, items, FIELD_OBJECTS, REQUIRED, 1, SALE_ITEMS_MAX,
          .element = &item_shape),
    FIELD("name", struct sale_put, name, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
    FIELD("expires_in", struct sale_put, expires_in_ms, FIELD_DURATION, OPTIONAL, 1,
          DURATION_MS_MAX),
    FIELD("limit_per_buyer", struct sale_put, limit_per_buyer, FIELD_INTEGER, OPTIONAL, 1,
          QUANTITY_MAX),
    FIELD("max_open_per_buyer", struct sale_put, max_open_per_buyer, FIELD_INTEGER, OPTIONAL, 1,
          BUYER_OPEN_ORDERS_MAX),
    FIELD("queue_limit", struct sale_put, queue_limit, FIELD_INTEGER, OPTIONAL, 0, SALE_QUEUE_MAX),
    FIELD("topic", struct sale_put, topic, FIELD_ID, OPTIONAL),
    FIELD("data", struct sale_put, data, FIELD_JSON, OPTIONAL, 0, DATA_BYTES_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    struct sale_put *put = call->input;

    put->fingerprint = call->fingerprint;
    return sale_put(&batch->txn, put, &call->verdict);
}

const struct endpoint api_sale_put = {SHAPE(struct sale_put, put_fields), .decide = put};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, RECORD_SALE);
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
    FIELD("state", struct listing_query, state, FIELD_CHOICE, OPTIONAL,
          .choices = sale_state_names),
    FIELD("from", struct listing_query, from_ms, FIELD_TIME, OPTIONAL),
    FIELD("to", struct listing_query, to_ms, FIELD_TIME, OPTIONAL),
};

const struct endpoint api_sale_list = LIST_ENDPOINT(list_fields, listing_of_sales, "sales");

struct buyer_read {
    struct listing_query query;
    int64_t wait_ms, while_state;
};

static const struct field buyer_fields[] = {
    FIELD("id", struct buyer_read, query.sale, FIELD_ID, IN_PATH),
    FIELD("buyer", struct buyer_read, query.buyer, FIELD_ID, IN_PATH),
    PAGE_FIELDS,
    FIELD("wait", struct buyer_read, wait_ms, FIELD_DURATION, OPTIONAL, 0, WAIT_MS_MAX),
    FIELD("while", struct buyer_read, while_state, FIELD_CHOICE, OPTIONAL,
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
    SHAPE(struct buyer_read, buyer_fields), .prepare = prepare_buyer,  .decide = get_buyer,
    .render = call_render_listing,          .list = listing_of_orders, .plural = "orders",
};
