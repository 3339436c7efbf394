#include "support/request.h"

static void sell(struct shop *shop, const char *id, int64_t quantity)
{
    ask_order(shop, order_of(shop, id, "tea", quantity));
    assert_outcome(ask_pay(shop, id, id, ABSENT), OK);
}

static void stale_expectation_is_refused_with_the_figures(void **state)
{
    struct shop *shop = *state;
    struct stock_put put = stock_of("tea", 10);

    ask_stock(shop, put);
    sell(shop, "a", 5);
    put.expected_on_hand = 10;
    struct request *save = ask_stock(shop, put);
    assert_outcome(save, STOCK_CHANGED);
    assert_int_equal(stock_on_hand(save->verdict.stock), 5);
    assert_string_equal(read_figures(shop, "tea"), "5/0/0/5");
}

static void earlier_count_loses_what_has_sold_since(void **state)
{
    struct shop *shop = *state;
    struct stock_put count = stock_of("tea", 20);

    ask_stock(shop, stock_of("tea", 10));
    sell(shop, "a", 2);
    sell(shop, "b", 3);
    count.as_of_sold = 2;
    assert_outcome(ask_stock(shop, count), OK);
    assert_string_equal(read_figures(shop, "tea"), "17/0/0/5");
}

static void edit_cannot_take_units_that_are_spoken_for(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 10));
    ask_order(shop, order_of(shop, "a", "tea", 2));
    ask_sale_put(shop, sale_put_of(shop, "tea", 3));
    assert_outcome(ask_stock(shop, stock_of("tea", 4)), BELOW_HELD);
    assert_outcome(ask_adjust(shop, "tea", "loss", -6), BELOW_HELD);
    assert_outcome(ask_stock(shop, stock_of("tea", 5)), OK);
    assert_string_equal(read_figures(shop, "tea"), "0/2/3/0");
}

static void adjustment_is_applied_once_per_id(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 10));
    assert_outcome(ask_adjust(shop, "tea", "delivery", 5), OK);
    shop_restart(shop);
    assert_outcome(ask_adjust(shop, "tea", "delivery", 5), OK);
    assert_outcome(ask_adjust(shop, "tea", "delivery", 6), ID_CONFLICT);
    assert_string_equal(read_figures(shop, "tea"), "15/0/0/0");
    assert_int_equal(count_events(shop, EVENT_STOCK_CHANGED), 2);
}

/* Goods without a count */

static struct request *set_tracked(struct shop *shop, bool tracked, int64_t on_hand)
{
    struct stock_put put = stock_of("tea", on_hand);

    put.tracked = tracked;
    return ask_stock(shop, put);
}

static struct request *restock_one(struct shop *shop, const char *id)
{
    struct refund_request refund = {.order_id = text_of(id), .id = text_of(id), .amount = 1};

    add_line(shop, &refund.restock, "tea", 1);
    return ask_refund(shop, refund);
}

static void untracked_goods_never_sell_out_and_count_what_is_held_and_sold(void **state)
{
    struct shop *shop = *state;

    assert_outcome(set_tracked(shop, false, ABSENT), CREATED);
    sell(shop, "paid", 3);
    assert_outcome(ask_order(shop, order_of(shop, "held", "tea", QUANTITY_MAX)), CREATED);
    assert_outcome(restock_one(shop, "paid"), OK);
    assert_string_equal(read_figures(shop, "tea"), "0/1000000000000/0/3");
    assert_shows(shop, read_stock(shop, "tea"), "on_hand", "null");
    assert_shows(shop, read_stock(shop, "tea"), "available", "null");
    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/3");
}

static void untracked_goods_take_no_count(void **state)
{
    struct shop *shop = *state;

    assert_invalid(set_tracked(shop, false, 5), "on_hand");
    assert_outcome(set_tracked(shop, false, ABSENT), CREATED);
    assert_no_change(set_tracked(shop, false, ABSENT), OK);
    assert_invalid(ask_stock(shop, stock_of("tea", 5)), "on_hand");
    assert_invalid(ask_adjust(shop, "tea", "delivery", 5), "delta");
}

static void counts_of_untracked_goods_cannot_overflow(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, NULL, NULL, 0);
    int64_t units = ORDER_LINES_MAX * QUANTITY_MAX, fitting = AMOUNT_MAX / units;

    set_tracked(shop, false, ABSENT);
    place.order.amount = 1;
    for (int i = 0; i < ORDER_LINES_MAX; i++) {
        add_line(shop, &place.order.lines, "tea", QUANTITY_MAX);
    }
    for (int64_t i = 0; i <= fitting; i++) {
        place.order.record.id = text_of(shop_id(shop, "o", i));
        assert_int_equal(outcome_of(ask_order(shop, place)),
                         i < fitting ? OUTCOME_CREATED : OUTCOME_ALL_HELD);
    }
    assert_int_equal(read_stock(shop, "tea")->held, fitting * units);
}

static void holds_outlast_a_change_of_tracking(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 5));
    ask_order(shop, order_of(shop, "a", "tea", 2));
    assert_outcome(set_tracked(shop, false, ABSENT), OK);
    assert_outcome(ask_order(shop, order_of(shop, "b", "tea", 7)), CREATED);
    assert_invalid(set_tracked(shop, true, ABSENT), "on_hand");
    assert_no_change(set_tracked(shop, true, 8), BELOW_HELD);
    assert_outcome(set_tracked(shop, true, 10), OK);
    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "tea"), "10/0/0/0");
}

static void sale_of_untracked_goods_still_sells_out(void **state)
{
    struct shop *shop = *state;

    set_tracked(shop, false, ABSENT);
    ask_sale(shop, "sale", "tea", 2, 5);
    assert_outcome(ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 3)), SOLD_OUT);
    assert_outcome(ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 1)), CREATED);
    assert_string_equal(read_figures(shop, "tea"), "0/1/1/0");
    shop_pass(shop, DAY_MS);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/0");
}

/* Retiring */

static enum outcome run_stock_read(struct request *request, struct batch *batch)
{
    return stock_read(&batch->txn, TEXT("tea"), &request->verdict);
}

static void sku_is_retired_only_when_nothing_is_held_or_allotted(void **state)
{
    struct shop *shop = *state;

    assert_no_change(ask_retire(shop, "tea"), NOT_FOUND);
    ask_stock(shop, stock_of("tea", 5));
    assert_outcome(ask_order(shop, order_of(shop, "a", "tea", 1)), CREATED);
    assert_no_change(ask_retire(shop, "tea"), IN_USE);
    ask_cancel(shop, "a");
    assert_outcome(ask_sale(shop, "sale", "tea", 1, 1), CREATED);
    assert_no_change(ask_retire(shop, "tea"), IN_USE);
    ask_end(shop, "sale");
    assert_outcome(ask_retire(shop, "tea"), OK);
    assert_no_change(ask_retire(shop, "tea"), OK);
}

static void retired_sku_is_gone_for_all_but_its_refunds(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("cup", 5));
    ask_stock(shop, stock_of("tea", 5));
    sell(shop, "a", 2);
    assert_outcome(ask_retire(shop, "tea"), OK);
    assert_no_change(ask(shop, run_stock_read, "", 1), NOT_FOUND);
    assert_no_change(ask_adjust(shop, "tea", "delivery", 1), NOT_FOUND);
    assert_no_change(ask_order(shop, order_of(shop, "b", "tea", 1)), UNKNOWN_SKU);
    assert_no_change(ask_sale(shop, "sale", "tea", 1, 1), UNKNOWN_SKU);
    assert_outcome(restock_one(shop, "a"), OK);
    assert_string_equal(read_ids(shop, listing_of_stock, query_of(1)), "cup");
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/2");
}

static void live_sale_does_not_sell_a_retired_skus_restock(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 5));
    ask_sale(shop, "sale", "tea", 1, 1);
    ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 1));
    ask_pay(shop, "a", "t", ABSENT);
    assert_outcome(ask_retire(shop, "tea"), OK);
    assert_outcome(restock_one(shop, "a"), OK);
    assert_no_change(ask_order(shop, sale_order_of(shop, "b", "bob", "tea", 1)), SOLD_OUT);
    assert_true(shop_verifies(shop));
    assert_outcome(ask_end(shop, "sale"), OK);
}

static void sku_that_is_put_again_starts_afresh_but_for_what_it_sold(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("tea", PRICE, "JPY"));
    sell(shop, "a", 2);
    assert_outcome(ask_retire(shop, "tea"), OK);
    assert_invalid(ask_stock(shop, stock_of("tea", ABSENT)), "on_hand");
    assert_outcome(ask_stock(shop, priced_stock_of("tea", ABSENT, NULL)), CREATED);
    assert_shows(shop, read_stock(shop, "tea"), "price", "null");
    assert_shows(shop, read_stock(shop, "tea"), "currency", "null");
    assert_outcome(restock_one(shop, "a"), OK);
    assert_string_equal(read_figures(shop, "tea"), "11/0/0/2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(stale_expectation_is_refused_with_the_figures),
        SHOP_TEST(earlier_count_loses_what_has_sold_since),
        SHOP_TEST(edit_cannot_take_units_that_are_spoken_for),
        SHOP_TEST(adjustment_is_applied_once_per_id),
        VERIFIED_TEST(untracked_goods_never_sell_out_and_count_what_is_held_and_sold),
        VERIFIED_TEST(untracked_goods_take_no_count),
        VERIFIED_TEST(counts_of_untracked_goods_cannot_overflow),
        VERIFIED_TEST(holds_outlast_a_change_of_tracking),
        VERIFIED_TEST(sale_of_untracked_goods_still_sells_out),
        VERIFIED_TEST(sku_is_retired_only_when_nothing_is_held_or_allotted),
        VERIFIED_TEST(retired_sku_is_gone_for_all_but_its_refunds),
        VERIFIED_TEST(live_sale_does_not_sell_a_retired_skus_restock),
        VERIFIED_TEST(sku_that_is_put_again_starts_afresh_but_for_what_it_sold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
