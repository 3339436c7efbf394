/* /v1/stock */
#include "core/stock/stock.h"
#include "api/routes.h"
#include "core/txn/limits.h"

static const struct field put_fields[] = {
    INPUT(struct stock_put, sku, "sku", ID, IN_PATH, ""),
    INPUT(struct stock_put, on_hand, "on_hand", INTEGER, OPTIONAL, "", .max = QUANTITY_MAX),
    INPUT(struct stock_put, expected_on_hand, "expected_on_hand", INTEGER, OPTIONAL, "",
          .max = INT64_MAX),
    INPUT(struct stock_put, as_of_sold, "as_of_sold", INTEGER, OPTIONAL, "", .max = INT64_MAX),
    INPUT(struct stock_put, name, "name", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
    INPUT(struct stock_put, price, "price", MONEY, OPTIONAL, "", .max = AMOUNT_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    return stock_put(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_stock_put = {{SHAPE(struct stock_put, put_fields)}, .decide = put};

static const struct field adjust_fields[] = {
    INPUT(struct stock_adjust, sku, "sku", ID, IN_PATH, ""),
    INPUT(struct stock_adjust, id, "id", ID, REQUIRED, ""),
    INPUT(struct stock_adjust, delta, "delta", INTEGER, REQUIRED, "", .min = -QUANTITY_MAX,
          .max = QUANTITY_MAX),
    INPUT(struct stock_adjust, reason, "reason", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
};

static enum outcome adjust(struct call *call, struct batch *batch)
{
    return stock_adjust(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_stock_adjust = {{SHAPE(struct stock_adjust, adjust_fields)},
                                          .decide = adjust};

static const struct field get_fields[] = {
    {TEXT_INIT("sku"), .type = FIELD_ID, .flags = IN_PATH, .size = sizeof(struct text)}};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, &stock_kind);
}

const struct endpoint api_stock_get = {{SHAPE(struct text, get_fields)}, .decide = get};

static const struct field list_fields[] = {PAGE_FIELDS};

const struct endpoint api_stock_list = LIST_ENDPOINT(list_fields, listing_of_stock, "stock");
