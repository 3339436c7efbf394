#include "cli/import/order_fields.h"

/* clang-format off */
const struct headings order_fields = {.at = {
    [ID] = {"id", .is_required = true, .other_names = {
        {.list = "order id|主订单编号"},
        {.list = "order|order no|order sn|order number|订单号|订单编号"},
        {.list = "order #|increment id|订单id|订单编码|主订单号"}}},
    [EXPIRES_AT] = {"expires_at", .content = CONTENT_TIME, .other_names = {
        {.list = "deadline|expires|expiry|expire at|expire time|过期时间|截止时间|支付截止时间"}}},
    [CREATED_AT] = {"created_at", .content = CONTENT_TIME, .other_names = {
        {.list = "created|create time|order date|下单时间|创建时间|订单创建时间"},
        {.list = "date created|created date|created on|created time|creation date|order time|"
                 "order created at|ordered at|placed at|purchase date|add time|gmt create|"
                 "订单提交时间|下单日期|拍下时间"},
        {.list = "date|post date|提交时间"}}},
    [BUYER] = {"buyer", .other_names = {
        {.list = "buyer id|user id|customer id|member id|买家|买家会员名|用户id"},
        {.list = "下单帐号|下单账号|买家id|会员id"}}},
    [SKU] = {"sku", .other_names = {
        {.list = "sku id|sku code|lineitem sku|商家编码|商品编码"},
        {.list = "variant sku|item sku|product sku|seller sku|product sku code|商家编码-规格维度|"
                 "商家编码-sku维度|商家skuid|sku编码|规格编码"},
        {.list = "item code|product code|product sn|goods sn|商家编码-商品维度|外部系统编号|货号"}}},
    [QUANTITY] = {"quantity", .content = CONTENT_COUNT, .other_names = {
        {.list = "qty|lineitem quantity|数量|购买数量"},
        {.list = "qty ordered|item quantity|product quantity|quantity (- refund)|商品数量|订购数量"},
        {.list = "number", .beside = "goods sn"}}},

    /* What is to be paid comes before a total, which may be one before discounts. */
    [AMOUNT] = {"amount", .content = CONTENT_MONEY, .other_names = {
        {.list = "actual price", .beside = "order price"},
        {.list = "pay amount|应付金额|订单应付金额|买家应付金额|应收订单金额"},
        {.list = "grand total|grand total (purchased)"},
        {.list = "total|total amount|金额|订单金额"},
        {.list = "order total|order total amount|order amount|total price|总金额|订单总金额|订单总额"},
        {.list = "amount due|用户实付金额|订单实付金额|实付金额|实付款", .is_sum_paid = true}}},
    [LINE_AMOUNT] = {"line_amount", .content = CONTENT_MONEY, .other_names = {
        {.list = "订单应付金额|买家应付金额", .beside = "子订单编号"}}},
    [CURRENCY] = {"currency", .other_names = {
        {.list = "币种"},
        {.list = "order currency|order currency code|currency code"}}},
    [TOPIC] = {.field = "topic"},
    [DATA] = {"data", .content = CONTENT_PROSE},
    [ITEMS] = {.field = "items"},
    [STATE] = {"state", .is_only_if_chosen = true},
    [PAID_AT] = {"paid_at", .is_only_if_chosen = true},
    [CLOSED_AT] = {"closed_at", .is_only_if_chosen = true},
}};
/* clang-format on */

bool order_fields_settle(struct headings *headings, struct cells row, struct error *error)
{
    if (headings_is_chosen(headings, AMOUNT)) {
        headings_drop(headings, LINE_AMOUNT);
    }
    if (headings_has(headings, LINE_AMOUNT)) {
        headings_drop(headings, AMOUNT);
    }
    if (headings_has(headings, AMOUNT) && headings_has(headings, LINE_AMOUNT)) {
        return error_set(error, "--column may name amount or line_amount, and not both");
    }
    if (headings_is_ignored(headings, SKU)) {
        headings_drop(headings, QUANTITY);
    }
    /* Orders that came in without their items would hold nothing, and could not be mended. */
    if (headings_has(headings, QUANTITY) && !headings_has(headings, SKU) &&
        !headings_has(headings, ITEMS)) {
        headings_fail_missing(&headings->at[SKU], row, error);
        return error_set(error, "%s. To take the orders without their items, pass --column sku=",
                         error->message);
    }
    return true;
}
