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

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(stale_expectation_is_refused_with_the_figures),
        SHOP_TEST(earlier_count_loses_what_has_sold_since),
        SHOP_TEST(edit_cannot_take_units_that_are_spoken_for),
        SHOP_TEST(adjustment_is_applied_once_per_id),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
