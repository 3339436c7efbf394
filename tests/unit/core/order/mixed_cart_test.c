#include "support/request.h"

/* Ten of each SKU. The sale "phones" has two phones, and "buds" two pairs of buds. */
static void open_sales(struct shop *shop)
{
    ask_stock(shop, stock_of("phone", 10));
    ask_stock(shop, stock_of("buds", 10));
    ask_stock(shop, stock_of("case", 10));
    ask_sale(shop, "phones", "phone", 2, 1);
    assert_outcome(ask_sale(shop, "buds", "buds", 2, 1), CREATED);
}

/* Ann's order of a phone from its sale, and one of `sku` from `sale`. */
static struct order_input cart_of(struct shop *shop, const char *id, const char *sale,
                                  const char *sku)
{
    struct order_input cart = order_of(shop, id, NULL, 0);

    cart.order.buyer = TEXT("ann");
    cart.expires_in_ms = ABSENT;
    add_sale_line(shop, &cart.order.lines, "phones", "phone", 1);
    add_sale_line(shop, &cart.order.lines, sale, sku, 1);
    return cart;
}

static void each_unit_goes_back_where_it_came_from(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = cart_of(shop, "a", NULL, "case");

    open_sales(shop);
    add_line(shop, &cart.order.lines, "phone", 3);
    add_charge(shop, &cart.order.charges, "shipping", 8);
    add_charge(shop, &cart.order.charges, "coupon", -20);
    assert_outcome(ask_order(shop, cart), CREATED);
    assert_order_shows(shop, "a", "items.*.sale", "phones null null");
    assert_order_shows(shop, "a", "amount", "438");
    assert_string_equal(read_figures(shop, "phone"), "5/4/1/0");
    assert_true(shop_verifies(shop));

    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "phone"), "8/0/2/0");
    assert_string_equal(read_figures(shop, "case"), "10/0/0/0");
}

static void refusal_of_one_line_names_it_and_holds_no_other(void **state)
{
    struct shop *shop = *state;

    open_sales(shop);
    assert_outcome(ask_pause(shop, "buds", true), OK);
    struct request *paused = ask_order(shop, cart_of(shop, "a", "buds", "buds"));
    assert_no_change(paused, SALE_PAUSED);
    assert_text_equal(paused->verdict.sale, TEXT("buds"));
    assert_no_change(ask_order(shop, cart_of(shop, "a", "missing", "buds")), NOT_FOUND);
    assert_no_change(ask_order(shop, cart_of(shop, "a", "phones", "case")), UNKNOWN_SKU);

    assert_outcome(ask_stock(shop, stock_of("case", 0)), OK);
    struct request *short_of_one = ask_order(shop, cart_of(shop, "a", NULL, "case"));
    assert_no_change(short_of_one, SOLD_OUT);
    assert_text_equal(short_of_one->verdict.sku, TEXT("case"));
    assert_text_equal(short_of_one->verdict.sale, TEXT_ABSENT);
}

static void limit_of_each_sale_counts_only_its_own_lines(void **state)
{
    struct shop *shop = *state;
    struct order_input buds = sale_order_of(shop, "b", "ann", "buds", 1);

    open_sales(shop);
    buds.order.sale_id = TEXT("buds");
    assert_outcome(ask_order(shop, cart_of(shop, "a", NULL, "buds")), CREATED);
    struct request *second = ask_order(shop, cart_of(shop, "b", "buds", "buds"));
    assert_no_change(second, LIMIT_REACHED);
    assert_text_equal(second->verdict.sale, TEXT("phones"));
    assert_text_equal(second->verdict.order, TEXT("a"));
    assert_outcome(ask_order(shop, buds), CREATED);
}

static void deadline_is_the_shortest_that_applies(void **state)
{
    static const struct {
        const char *sale; /* Of the buds. */
        int64_t phones_ms, own_ms, expected_ms;
    } cases[] = {
        {"buds", HOUR_MS, ABSENT, HOLD_MS},
        {"buds", MINUTE_MS, ABSENT, MINUTE_MS},
        {"buds", HOUR_MS, SECOND_MS, SECOND_MS},
        {NULL, HOUR_MS, DAY_MS, HOUR_MS},
        {NULL, HOUR_MS, ABSENT, ORDER_EXPIRES_IN_MS_DEFAULT},
    };
    struct shop *shop = *state;

    open_sales(shop);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *id = shop_id(shop, "o", (int64_t)i);
        struct order_input cart = cart_of(shop, id, cases[i].sale, "buds");
        struct sale_put phones = sale_put_of(shop, "phone", 2);
        phones.id = TEXT("phones");
        phones.fingerprint += i + 1;
        phones.expires_in_ms = cases[i].phones_ms;
        ask_sale_put(shop, phones);
        cart.expires_in_ms = cases[i].own_ms;
        assert_outcome(ask_order(shop, cart), CREATED);
        assert_int_equal(read_order(shop, id)->expires_at_ms - shop->now_ms, cases[i].expected_ms);
        ask_cancel(shop, id);
    }
}

static void cart_needs_a_buyer_and_cannot_queue(void **state)
{
    struct shop *shop = *state;
    struct order_input nameless = cart_of(shop, "a", NULL, "case"), waiting = nameless,
                       elsewhere = cart_of(shop, "a", "phones", "phone");

    open_sales(shop);
    nameless.order.buyer = TEXT_ABSENT;
    waiting.queue = true;
    elsewhere.order.sale_id = TEXT("buds");
    assert_invalid(ask_order(shop, nameless), "buyer");
    assert_invalid(ask_order(shop, waiting), "queue");
    assert_invalid(ask_order(shop, elsewhere), "items");
}

static void cart_draws_on_a_bounded_number_of_sales(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", NULL, 0);

    cart.order.buyer = TEXT("ann");
    ask_stock(shop, stock_of("tea", ORDER_SALES_MAX + 1));
    for (int i = 0; i <= ORDER_SALES_MAX; i++) {
        ask_sale(shop, shop_id(shop, "s", i), "tea", 1, 1);
        add_sale_line(shop, &cart.order.lines, shop_id(shop, "s", i), "tea", 1);
    }
    shop_run(shop);
    assert_invalid(ask_order(shop, cart), "items");
    cart.order.lines.count--;
    assert_outcome(ask_order(shop, cart), CREATED);
    assert_string_equal(read_figures(shop, "tea"), "0/50/1/0");
}

static void cart_is_listed_under_each_of_its_sales(void **state)
{
    static const char *const buyers[] = {NULL, "ann"};
    struct shop *shop = *state;
    struct listing_query query = query_of(10);

    open_sales(shop);
    ask_order(shop, cart_of(shop, "one", NULL, "buds"));
    ask_cancel(shop, "one");
    ask_order(shop, cart_of(shop, "both", "buds", "buds"));
    for (size_t i = 0; i < COUNT_OF(buyers); i++) {
        query.buyer = text_of(buyers[i]);
        query.sale = TEXT("phones");
        assert_string_equal(read_ids(shop, listing_of_orders, query), "both one");
        query.sale = TEXT("buds");
        assert_string_equal(read_ids(shop, listing_of_orders, query), "both");
        query.sale = TEXT("other");
        assert_string_equal(read_ids(shop, listing_of_orders, query), "");
    }
}

static void restock_goes_to_the_source_that_it_names(void **state)
{
    struct shop *shop = *state;
    struct refund_request refund = {.order_id = TEXT("a"), .id = TEXT("unnamed")};

    open_sales(shop);
    ask_sale(shop, "more", "phone", 1, 1);
    ask_order(shop, cart_of(shop, "a", "more", "phone"));
    assert_outcome(ask_pay(shop, "a", "t", ABSENT), OK);
    add_line(shop, &refund.restock, "phone", 1);
    assert_invalid(ask_refund(shop, refund), "restock");

    refund.restock.at[0].sale_id = TEXT("more");
    assert_outcome(ask_refund(shop, refund), OK);
    assert_shows(shop, read_sale(shop, "more"), "items.0.available", "1");
    assert_shows(shop, read_sale(shop, "phones"), "items.0.available", "1");
    refund.id = TEXT("again");
    assert_no_change(ask_refund(shop, refund), REFUND_TOO_LARGE);
}

static void paid_cart_is_kept_until_its_last_sale_ends(void **state)
{
    struct shop *shop = *state;

    shop->retention = (struct retention){MINUTE_MS, MINUTE_MS};
    shop_restart(shop);
    open_sales(shop);
    ask_order(shop, cart_of(shop, "a", "buds", "buds"));
    ask_pay(shop, "a", "t", ABSENT);
    assert_outcome(ask_end(shop, "phones"), OK);
    shop_pass(shop, HOUR_MS);
    assert_true(shop_has(shop, &order_kind, "a") && shop_has(shop, &sale_kind, "phones"));
    assert_outcome(ask_end(shop, "buds"), OK);
    shop_pass(shop, DAY_MS);
    assert_int_equal(shop->store->rows, 4); /* The head and the SKUs. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(each_unit_goes_back_where_it_came_from),
        VERIFIED_TEST(refusal_of_one_line_names_it_and_holds_no_other),
        VERIFIED_TEST(limit_of_each_sale_counts_only_its_own_lines),
        VERIFIED_TEST(deadline_is_the_shortest_that_applies),
        VERIFIED_TEST(cart_needs_a_buyer_and_cannot_queue),
        VERIFIED_TEST(cart_draws_on_a_bounded_number_of_sales),
        VERIFIED_TEST(cart_is_listed_under_each_of_its_sales),
        VERIFIED_TEST(restock_goes_to_the_source_that_it_names),
        VERIFIED_TEST(paid_cart_is_kept_until_its_last_sale_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
