#include "cli/import/stock_fields.h"

/* clang-format off */
const struct headings stock_fields = {.at = {
    [SKU] = {"sku", .is_required = true, .other_names = {
        {.list = "variant sku|seller sku|sku code|sku id|item code|product code|商家编码|商品编码|"
                 "sku编码|规格编码|货号"},
        {.list = "item sku|product sku|商家编码-规格维度|sku商家编码|商家skuid|商家sku"},
        {.list = "product sn|goods sn|商品货号"}}},
    [ON_HAND] = {"on_hand", .content = CONTENT_COUNT, .other_names = {
        {.list = "quantity on hand|qty on hand|stock on hand|on hand quantity|实际库存|实物库存"},
        {.list = "stock|quantity|qty|inventory|stock quantity|variant inventory qty|库存|库存数|"
                 "库存数量|商品库存|数量"},
        {.list = "inventory quantity|stock qty|stock level|sku库存|规格库存|当前库存|现货库存|库存量|"
                 "账面库存"},
        {.list = "总库存|宝贝数量"},
        {.list = "number", .beside = "goods id|goods sn"}}},
    [NEW_ON_HAND] = {"new_on_hand", .content = CONTENT_COUNT, .other_names = {
        {.list = "on hand (new)|new stock|new quantity|new qty|new count|counted quantity|新库存|"
                 "修改后库存|盘点数量|盘点库存|实盘数量|实盘库存"}}},
    [AVAILABLE] = {"available", .content = CONTENT_COUNT, .other_names = {
        {.list = "available quantity|available qty|available stock|quantity available|"
                 "salable quantity|可用库存|可售库存|可用数量|可售数量"}}},
    [COMMITTED] = {"committed", .content = CONTENT_COUNT, .other_names = {
        {.list = "reserved|reserved quantity|quantity reserved|reserved stock|allocated|lock stock|"
                 "locked stock|占用库存|锁定库存|预占库存|占用数量|锁定数量"},
        {.list = "held"}}},
    [LOCATION] = {"location", .other_names = {
        {.list = "location name|库位|货位"},
        {.list = "location id|location code|bin"}}},
    [WAREHOUSE] = {"warehouse", .other_names = {
        {.list = "warehouse name|仓库|仓库名称"},
        {.list = "门店|门店名称|branch|depot"},
        {.list = "warehouse code|source code|仓库编码"},
        {.list = "warehouse id|仓库id"}}},
    [NAME] = {"name", .content = CONTENT_PROSE, .other_names = {{.list = "名称|商品名称"}}},

    /* Never a cost, nor a price that is shown crossed out: compare at, 原价, 划线价, 市场价. */
    [PRICE] = {"price", .content = CONTENT_MONEY, .other_names = {
        {.list = "价格"},
        {.list = "variant price|regular price|京东价", .is_major = true},
        {.list = "selling price|sales price|sku价格|售价|销售价|销售价格|商品价格|商品售价|现价|拼单价"},
        {.list = "retail price|零售价|一口价", .is_major = true},
        {.list = "unit price|单价"}}},
    [SALE_PRICE] = {"sale_price", .content = CONTENT_MONEY, .other_names = {
        {.list = "special price"}}},
    [SALE_STARTS] = {"sale_starts", .content = CONTENT_TIME, .other_names = {
        {.list = "date sale price starts|sale price dates from|sale price effective date|"
                 "special price from date|special from date"}}},
    [SALE_ENDS] = {"sale_ends", .content = CONTENT_TIME, .other_names = {
        {.list = "date sale price ends|sale price dates to|special price to date|special to date"}}},
    [CURRENCY] = {"currency", .other_names = {{.list = "price currency|currency code|币种|货币"}}},
    [TRACKED] = {"tracked", .other_names = {
        {.list = "manage stock|manage stock?|meta: _manage_stock|管理库存"},
        {.list = "inventory tracked|track quantity|track stock|is tracked|跟踪库存"},
        {.list = "track inventory"}}},
    [TRACKER] = {"tracker", .other_names = {{.list = "variant inventory tracker|inventory tracker"}}},
    [TRACKED_BY_SHOP] = {.field = "use_config_manage_stock"},
    [IN_STOCK] = {"in_stock", .may_tie = true, .other_names = {
        {.list = "in stock?|is in stock"},
        {.list = "stock status|meta: _stock_status"}}},
}};
/* clang-format on */

static void settle_tracking(struct headings *headings)
{
    if (headings_is_chosen(headings, TRACKER) && headings_has(headings, TRACKER)) {
        headings_drop(headings, TRACKED);
    }
    if (headings_has(headings, TRACKED) || headings_is_ignored(headings, TRACKED)) {
        headings_drop(headings, TRACKER);
    }
    if (!headings_has(headings, TRACKED)) {
        headings_drop(headings, TRACKED_BY_SHOP);
        headings_drop(headings, IN_STOCK);
    }
}

bool stock_fields_have_count(const struct headings *headings)
{
    return headings_has(headings, ON_HAND) || headings_has(headings, NEW_ON_HAND) ||
           headings_has(headings, AVAILABLE);
}

bool stock_fields_settle(struct headings *headings, struct cells row, struct error *error)
{
    if (headings_is_chosen(headings, ON_HAND)) {
        headings_drop(headings, NEW_ON_HAND);
    }
    if (headings_is_chosen(headings, AVAILABLE) && headings_has(headings, AVAILABLE)) {
        headings_drop(headings, ON_HAND);
    }
    if (headings_has(headings, ON_HAND)) {
        headings->found[AVAILABLE].column = NO_COLUMN;
    }
    if (!headings_has(headings, AVAILABLE)) {
        headings->found[COMMITTED].column = NO_COLUMN;
    }
    if (headings_is_chosen(headings, PRICE)) {
        headings_drop(headings, SALE_PRICE);
    }
    if (!headings_has(headings, SALE_PRICE) || headings_is_chosen(headings, SALE_PRICE)) {
        headings_drop(headings, SALE_STARTS);
        headings_drop(headings, SALE_ENDS);
    }
    headings->found[SALE_PRICE].is_major |= headings->found[PRICE].is_major;
    settle_tracking(headings);
    return stock_fields_have_count(headings) || headings_has(headings, TRACKED) ||
           headings_fail_missing(&headings->at[ON_HAND], row, error);
}
