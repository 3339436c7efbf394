/* /v1/stock */
#include "core/stock/stock.h"
#include "api/routes.h"
#include "core/txn/limits.h"

static const struct field put_fields[] = {
    FIELD("sku", struct stock_put, sku, FIELD_ID, IN_PATH),
    FIELD("on_hand", struct stock_put, on_hand, FIELD_INTEGER, OPTIONAL, 0, QUANTITY_MAX),
    FIELD("expected_on_hand", struct stock_put, expected_on_hand, FIELD_INTEGER, OPTIONAL, 0,
          INT64_MAX),
    FIELD("as_of_sold", struct stock_put, as_of_sold, FIELD_INTEGER, OPTIONAL, 0, INT64_MAX),
    FIELD("name", struct stock_put, name, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
    FIELD("price", struct stock_put, price, FIELD_INTEGER, OPTIONAL, 0, AMOUNT_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    return stock_put(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_stock_put = {SHAPE(struct stock_put, put_fields), .decide = put};

static const struct field adjust_fields[] = {
    FIELD("sku", struct stock_adjust, sku, FIELD_ID, IN_PATH),
    FIELD("id", struct stock_adjust, id, FIELD_ID, REQUIRED),
    FIELD("delta", struct stock_adjust, delta, FIELD_INTEGER, REQUIRED, -QUANTITY_MAX,
          QUANTITY_MAX),
    FIELD("reason", struct stock_adjust, reason, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
};

static enum outcome adjust(struct call *call, struct batch *batch)
{
    return stock_adjust(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_stock_adjust = {SHAPE(struct stock_adjust, adjust_fields),
                                          .decide = adjust};

static const struct field get_fields[] = {{.name = "sku", 0, FIELD_ID, IN_PATH}};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, RECORD_STOCK);
}

const struct endpoint api_stock_get = {SHAPE(struct text, get_fields), .decide = get};

static const struct field list_fields[] = {PAGE_FIELDS};

const struct endpoint api_stock_list = LIST_ENDPOINT(list_fields, listing_of_stock, "stock");
