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
    [PART_PAID] = {"part_paid", .content = CONTENT_MONEY, .other_names = {
        {.list = "amount paid", .beside = "amount refundable"}}},
    [CHARGES] = {.field = "charges", .may_tie = true},
    [SHIPPING] = {"shipping", .content = CONTENT_MONEY, .may_tie = true, .other_names = {
        {.list = "shipping total|total shipping|order shipping amount|shipping and handling|"
                 "运费|邮费|买家应付邮费"},
        {.list = "shipping amount|shipping fee|shipping price|shipping cost|order shipping|"
                 "freight amount|freight price|运费金额|订单运费"},
        {.list = "freight|postage|post fee|delivery fee|配送费|快递费"}}},

    /* A total of discounts comes before a coupon, which it may include. */
    [DISCOUNT] = {"discount", .content = CONTENT_MONEY, .may_tie = true, .other_names = {
        {.list = "discount total|total discount|total discounts|优惠总金额|优惠合计"},
        {.list = "discount amount|order discount|cart discount amount|优惠金额|订单优惠"},
        {.list = "cart discount|店铺优惠合计|店铺优惠折扣"},
        {.list = "coupon amount|coupon price|优惠券金额"}}},
    [STATE] = {"state", .is_only_if_chosen = true},
    [PAID_AT] = {"paid_at", .is_only_if_chosen = true},
    [CLOSED_AT] = {"closed_at", .is_only_if_chosen = true},
}};
/* clang-format on */

/* Beside each row's part of the amount, a charge may be the row's or the order's. A tie matters
 * only where the charges make the amount. */
static bool settle_charge(struct headings *headings, size_t field, struct cells row,
                          struct error *error)
{
    struct found_column *found = &headings->found[field];
    bool is_tied = found->rival != NO_COLUMN;

    if (headings_has(headings, LINE_AMOUNT) || (is_tied && headings_has(headings, AMOUNT))) {
        headings_drop(headings, field);
    }
    found->unit = text_or(found->unit, headings->found[AMOUNT].unit);
    return !is_tied || !headings_has(headings, field) ||
           headings_fail_tie(headings, field, row, error);
}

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
    for (size_t field = CHARGES; field <= DISCOUNT; field++) {
        if (!settle_charge(headings, field, row, error)) {
            return false;
        }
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
