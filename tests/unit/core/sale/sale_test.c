#include "support/request.h"

static void open_sale(struct shop *shop, struct sale_put put)
{
    ask_stock(shop, stock_of("tea", 10));
    ask_stock(shop, stock_of("cup", 10));
    assert_outcome(ask_sale_put(shop, put), CREATED);
}

static struct request *buy(struct shop *shop, const char *id, const char *buyer)
{
    return ask_order(shop, sale_order_of(shop, id, buyer, "tea", 1));
}

static void repeated_clicks_make_one_order(void **state)
{
    struct shop *shop = *state;

    open_sale(shop, sale_put_of(shop, "tea", 5));
    buy(shop, "first", "ann");
    for (int i = 1; i < 200; i++) {
        struct request *click = buy(shop, shop_id(shop, "o", i), "ann");
        assert_outcome(click, LIMIT_REACHED);
        assert_text_equal(click->verdict.order, TEXT("first"));
    }
    assert_string_equal(read_figures(shop, "tea"), "5/1/4/0");
}

static void lapsed_hold_frees_its_share_even_if_the_sweep_is_behind(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    put.limit_per_buyer = 2;
    open_sale(shop, put);
    shop->sweep_held = true;
    buy(shop, "paid", "ann");
    buy(shop, "held", "ann");
    assert_outcome(ask_pay(shop, "paid", "t", ABSENT), OK);
    shop_advance(shop, HOLD_MS - 1);
    assert_outcome(buy(shop, "third", "ann"), LIMIT_REACHED);
    shop_advance(shop, 1);
    assert_outcome(buy(shop, "third", "ann"), CREATED);
    assert_outcome(buy(shop, "fourth", "ann"), LIMIT_REACHED);
}

static void sale_opens_and_ends_at_its_exact_instants(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    put.starts_at_ms += HOUR_MS;
    put.ends_at_ms = put.starts_at_ms + MINUTE_MS;
    open_sale(shop, put);
    shop->sweep_held = true;
    shop_advance(shop, HOUR_MS - 1);
    assert_outcome(buy(shop, "a", "ann"), SALE_NOT_STARTED);
    shop_advance(shop, 1);
    assert_outcome(buy(shop, "a", "ann"), CREATED);
    shop_advance(shop, MINUTE_MS - 1);
    assert_outcome(buy(shop, "b", "bob"), CREATED);
    shop_advance(shop, 1);
    assert_outcome(buy(shop, "c", "cat"), SALE_ENDED);
    assert_string_equal(read_figures(shop, "tea"), "8/2/0/0");

    shop->sweep_held = false;
    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "tea"), "10/0/0/0");
}

static void requests_before_the_start_write_nothing(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    put.starts_at_ms += HOUR_MS;
    open_sale(shop, put);
    int64_t commits = shop->store->commits;
    for (int i = 0; i < 1000; i++) {
        buy(shop, shop_id(shop, "o", i), shop_id(shop, "buyer", i));
    }
    shop_run(shop);
    assert_int_equal(shop->store->commits, commits);
    shop_advance(shop, HOUR_MS);
    assert_outcome(buy(shop, "o7", "buyer7"), CREATED);
}

static void refused_buyer_can_buy_another_item_at_once(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 1);

    add_item(shop, &put, "cup", 1);
    put.max_open_per_buyer = 1;
    open_sale(shop, put);
    buy(shop, "a", "ann");
    ask_pay(shop, "a", "t", ABSENT);
    assert_outcome(buy(shop, "b", "bob"), SOLD_OUT);
    assert_outcome(ask_order(shop, sale_order_of(shop, "b", "bob", "cup", 1)), CREATED);
}

static void lapsed_unit_is_sold_again_once(void **state)
{
    struct shop *shop = *state;

    open_sale(shop, sale_put_of(shop, "tea", 1));
    buy(shop, "a", "ann");
    assert_outcome(buy(shop, "b", "bob"), ALL_HELD);
    shop_advance(shop, HOLD_MS);
    assert_outcome(buy(shop, "b", "bob"), CREATED);
    assert_outcome(buy(shop, "c", "cat"), ALL_HELD);
    assert_string_equal(read_figures(shop, "tea"), "9/1/0/0");
}

static void sale_put_twice_sets_its_quantity_aside_once(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 4);

    open_sale(shop, put);
    shop_restart(shop);
    assert_outcome(ask_sale_put(shop, put), OK);
    put.fingerprint++;
    assert_outcome(ask_sale_put(shop, put), OK);
    assert_string_equal(read_figures(shop, "tea"), "6/0/4/0");
}

static void refused_edit_changes_no_item(void **state)
{
    struct shop *shop = *state;
    struct sale_put greedy = sale_put_of(shop, "tea", 6);

    open_sale(shop, sale_put_of(shop, "tea", 4));
    buy(shop, "a", "ann");
    add_item(shop, &greedy, "cup", 11);
    assert_outcome(ask_sale_put(shop, greedy), SOLD_OUT);
    assert_outcome(ask_sale_put(shop, sale_put_of(shop, "tea", 0)), BELOW_HELD);
    assert_outcome(ask_sale_put(shop, sale_put_of(shop, "cup", 1)), BELOW_HELD);
    assert_string_equal(read_figures(shop, "tea"), "6/1/3/0");
    assert_string_equal(read_figures(shop, "cup"), "10/0/0/0");
}

static void sale_missed_in_downtime_starts_and_ends_by_itself(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    put.starts_at_ms += HOUR_MS;
    open_sale(shop, put);
    shop_advance(shop, 2 * DAY_MS);
    shop_restart(shop);
    assert_int_equal(count_events(shop, EVENT_SALE_STARTED), 1);
    assert_int_equal(count_events(shop, EVENT_SALE_ENDED), 1);
    assert_string_equal(read_figures(shop, "tea"), "10/0/0/0");
}

static void limit_holds_in_a_sale_that_outlasts_retention(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    put.ends_at_ms += 3 * SHOP_RETENTION_MS;
    open_sale(shop, put);
    buy(shop, "a", "ann");
    assert_outcome(ask_pay(shop, "a", "t", ABSENT), OK);
    shop_pass(shop, 2 * SHOP_RETENTION_MS);
    assert_outcome(buy(shop, "b", "ann"), LIMIT_REACHED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(repeated_clicks_make_one_order),
        SHOP_TEST(lapsed_hold_frees_its_share_even_if_the_sweep_is_behind),
        SHOP_TEST(sale_opens_and_ends_at_its_exact_instants),
        SHOP_TEST(requests_before_the_start_write_nothing),
        SHOP_TEST(refused_buyer_can_buy_another_item_at_once),
        SHOP_TEST(lapsed_unit_is_sold_again_once),
        SHOP_TEST(sale_put_twice_sets_its_quantity_aside_once),
        SHOP_TEST(refused_edit_changes_no_item),
        SHOP_TEST(sale_missed_in_downtime_starts_and_ends_by_itself),
        SHOP_TEST(limit_holds_in_a_sale_that_outlasts_retention),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
