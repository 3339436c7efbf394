/* /v1/stock */
#include "core/stock/stock.h"
#include "api/routes.h"

/* clang-format off */
DECIDE_WITH(stock_put)
DECIDE_WITH(stock_adjust)

static const struct field put_fields[] = {
    INPUT(struct stock_put, sku, "sku", ID, IN_PATH, "The SKU."),
    INPUT(struct stock_put, on_hand, "on_hand", INTEGER, OPTIONAL,
          "The units on hand, including those that are held. Required for a new SKU that is tracked, and with `as_of_sold`.", .max = QUANTITY_MAX),
    INPUT(struct stock_put, expected_on_hand, "expected_on_hand", INTEGER, OPTIONAL,
          "Refuse with `stock_changed` unless this is the count now.", .max = INT64_MAX),
    INPUT(struct stock_put, as_of_sold, "as_of_sold", INTEGER, OPTIONAL,
          "The `sold` figure when the count was taken: what has sold since is subtracted. Not with `expected_on_hand`.", .max = INT64_MAX),
    INPUT(struct stock_put, name, "name", TEXT, OPTIONAL, "Its name.", .max = NOTE_BYTES_MAX),
    INPUT(struct stock_put, price, "price", MONEY, OPTIONAL, "The price of one unit.", .max = AMOUNT_MAX),
    INPUT(struct stock_put, currency, "currency", CURRENCY, OPTIONAL, "Of its price. Its orders take it, and one in another is refused. Changing it needs `price`."),
    INPUT(struct stock_put, tracked, "tracked", BOOLEAN, OPTIONAL | NULLABLE, "False for goods without a count, which take no `on_hand` and never sell out. A new SKU is tracked."),
};

static const struct field adjust_fields[] = {
    INPUT(struct stock_adjust, sku, "sku", ID, IN_PATH, "The SKU."),
    INPUT(struct stock_adjust, id, "id", ID, REQUIRED, "Makes the call safe to repeat. Unique within the SKU."),
    INPUT(struct stock_adjust, delta, "delta", INTEGER, REQUIRED, "The units to add, or if negative to remove. Not zero.",
          .min = -QUANTITY_MAX, .max = QUANTITY_MAX),
    INPUT(struct stock_adjust, reason, "reason", TEXT, OPTIONAL, "Why it is made.", .max = NOTE_BYTES_MAX),
};

static const struct field list_fields[] = {PAGE_FIELDS};

static const struct route routes[] = {
    {"PUT", "/v1/stock/{sku}", ROLE_WRITE, "putStock", "Set a SKU's stock", .command = "stock set",
     .doc = "Omitted fields are kept. A refusal carries the figures as they are now.",
     .request = {SHAPE(struct stock_put, put_fields), .name = "StockInput",
                 .example = JSON_TEXT({"on_hand": 10, "name": "Longjing, 100 g", "price": 1200})},
     .kind = &stock_kind, .ok = "Updated.", .created = "Created.", REFUSALS(OUTCOME_STOCK_CHANGED, OUTCOME_BELOW_HELD),
     .decide = decide_stock_put, .expects_body = true},

    {"GET", "/v1/stock/{sku}", ROLE_READ, "getStock", "Read a SKU's stock", .command = "stock show",
     BY_ID("sku", "The SKU."), .kind = &stock_kind, .ok = "The stock.", .decide_by_id = stock_read},

    {"DELETE", "/v1/stock/{sku}", ROLE_WRITE, "deleteStock", "Retire a SKU", .command = "stock delete",
     .doc = "Its count is dropped. Its orders can still be read and refunded, and what they restock is not sold again. A `PUT` brings it back, with its `sold`.",
     BY_ID("sku", "The SKU."), .kind = &stock_kind, .ok = "The stock, deleted now or earlier.", REFUSALS(OUTCOME_IN_USE), .decide_by_id = stock_retire},

    {"POST", "/v1/stock/{sku}/adjustments", ROLE_WRITE, "adjustStock", "Add or remove units", "Applied once per id.", .command = "stock adjust",
     .request = {SHAPE(struct stock_adjust, adjust_fields), .name = "AdjustmentInput",
                 .example = JSON_TEXT({"id": "delivery-88", "delta": 24, "reason": "Goods in"})},
     .kind = &stock_kind, .ok = "The stock now.", REFUSALS(OUTCOME_ID_CONFLICT, OUTCOME_BELOW_HELD), .decide = decide_stock_adjust},

    {"GET", "/v1/stock", ROLE_READ, "listStock", "List stock", "In the order of the SKUs.", .command = "stock list",
     .request = {SHAPE(struct listing_query, list_fields)}, .kind = &stock_kind, .ok = "A page.",
     .list = listing_of_stock, .plural = "stock"},
};
/* clang-format on */

const struct route_table stock_routes = {ROUTES(routes), .tag = "Stock",
                                         .doc = "Units of each SKU."};
