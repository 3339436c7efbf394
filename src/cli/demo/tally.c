#include "cli/demo/tally.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/client/reading.h"
#include "core/order/order.h"

struct tally {
    int64_t by_state[ORDER_STATE_COUNT], paid_units[SHOP_ITEM_COUNT];
    int64_t crowd_orders, crowd_paid, crowd_late_refunds;
    int64_t sold_by_sale[SHOP_ITEM_COUNT];
    bool adds_up;
};

static bool has(struct text object, const char *member, const char *value)
{
    struct arena arena = {0};
    bool is_equal = text_equal(json_member_text(object, member, &arena), text_of(value));

    arena_free(&arena);
    return is_equal;
}

/* Add a member of each of an array's entries to the count of its SKU. */
static void count_by_item(struct text array, const char *member, int64_t counts[SHOP_ITEM_COUNT])
{
    for (struct text rest = reading_array(array), entry; json_next_element(&rest, &entry);) {
        for (size_t item = 0; item < SHOP_ITEM_COUNT; item++) {
            counts[item] +=
                has(entry, "sku", shop_items[item].sku) ? reading_count(entry, member) : 0;
        }
    }
}

static bool count_order(void *context, struct text order)
{
    struct tally *tally = context;
    struct text id = json_member(order, "id");
    bool is_paid = has(order, "state", "paid");

    for (size_t state = 0; state < ORDER_STATE_COUNT; state++) {
        tally->by_state[state] += has(order, "state", order_state_names[state]);
    }
    if (is_paid) {
        count_by_item(json_member(order, "items"), "quantity", tally->paid_units);
    }
    if (text_take(&id, TEXT("\"" CROWD_PREFIX))) {
        tally->crowd_orders++;
        tally->crowd_paid += is_paid;
        for (struct text rest = reading_array(json_member(order, "refunds")), refund;
             json_next_element(&rest, &refund);) {
            tally->crowd_late_refunds += has(refund, "reason", "late");
        }
    }
    return true;
}

static void print_count(int64_t count, const char *what)
{
    printf("  %7" PRId64 "  %s\n", count, what);
}

static void print_orders(const struct tally *tally, const struct crowd *crowd)
{
    int64_t orders = 0;

    for (size_t state = 0; state < ORDER_STATE_COUNT; state++) {
        orders += tally->by_state[state];
    }
    puts("\nThe tally");
    print_count(orders + crowd->turned_away, "tried to buy");
    print_count(tally->by_state[ORDER_PAID], "paid");
    print_count(tally->by_state[ORDER_EXPIRED], "let their order lapse");
    print_count(tally->by_state[ORDER_CANCELLED], "cancelled");
    print_count(tally->by_state[ORDER_FAILED], "queued in vain");
    print_count(crowd->turned_away, "were turned away at once");
    puts("\nChecked against the stock");
}

static const char *mark(struct tally *tally, bool holds)
{
    tally->adds_up &= holds;
    return holds ? "  ok    " : "  WRONG ";
}

static void check_item(struct tally *tally, struct shop *shop, size_t item)
{
    const char *sku = shop_items[item].sku;
    struct text stock = shop_call(shop, "GET", TEXT_ABSENT, "/v1/stock/%s", sku).body;
    int64_t paid = tally->paid_units[item], sold = reading_count(stock, "sold");
    int64_t available = reading_count(stock, "available");

    printf("%s%s: %" PRId64 " offered, %" PRId64 " in paid orders; the sale sold %" PRId64
           " and the stock %" PRId64 "\n",
           mark(tally,
                paid <= shop->put_item[item] && paid == tally->sold_by_sale[item] && paid == sold),
           sku, shop->put_item[item], paid, tally->sold_by_sale[item], sold);
    printf("%s%s: %" PRId64 " at the start; %" PRId64 " sold and %" PRId64 " available now\n",
           mark(tally, shop_on_hand(shop, item) == sold + available), sku, shop_on_hand(shop, item),
           sold, available);
}

static void check_crowd(struct tally *tally, const struct crowd *crowd)
{
    int64_t accepted = crowd->arrived - crowd->turned_away;

    printf("%sthe crowd was promised %" PRId64 " orders, and has %" PRId64 "\n",
           mark(tally, accepted == tally->crowd_orders), accepted, tally->crowd_orders);
    printf("%sit made %" PRId64 " payments in time, and has %" PRId64 " paid orders\n",
           mark(tally, crowd->paid == tally->crowd_paid), crowd->paid, tally->crowd_paid);
    printf("%sit made %" PRId64 " payments too late, and has %" PRId64 " refunds\n",
           mark(tally, crowd->paid_too_late == tally->crowd_late_refunds), crowd->paid_too_late,
           tally->crowd_late_refunds);
}

bool tally_print(struct shop *shop, const struct crowd *crowd)
{
    struct tally tally = {.adds_up = true};

    shop_walk(shop, "/v1/orders?sale=" SHOP_SALE "&", count_order, &tally);
    struct text sale = shop_call(shop, "GET", TEXT_ABSENT, SHOP_SALE_PATH).body;
    count_by_item(json_member(sale, "items"), "sold", tally.sold_by_sale);
    if (shop->has_failed) {
        return false;
    }
    print_orders(&tally, crowd);
    for (size_t item = 0; item < SHOP_ITEM_COUNT; item++) {
        check_item(&tally, shop, item);
    }
    check_crowd(&tally, crowd);
    if (tally.adds_up) {
        puts("\nIt adds up: nothing was oversold, and no payment was lost.");
    }
    return tally.adds_up;
}
