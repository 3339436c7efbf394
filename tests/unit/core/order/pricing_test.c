#include "support/request.h"

static struct order_input charged(struct shop *shop, const char *id, const char *sku,
                                  int64_t amount)
{
    struct order_input place = order_of(shop, id, sku, 1);

    add_charge(shop, &place.order.charges, "charge", amount);
    return place;
}

static struct request *order_in(struct shop *shop, const char *id, const char *sku,
                                const char *currency)
{
    struct order_input place = order_of(shop, id, sku, 1);

    place.order.currency = text_of(currency);
    return ask_order(shop, place);
}

/* Amounts */

static void amount_is_the_prices_plus_the_charges(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = charged(shop, "a", "tea", 800);

    ask_stock(shop, priced_stock_of("tea", 1200, NULL));
    ask_stock(shop, priced_stock_of("cup", 350, NULL));
    add_line(shop, &cart.order.lines, "cup", 3);
    add_charge(shop, &cart.order.charges, "coupon", -2000);
    assert_outcome(ask_order(shop, cart), CREATED);
    assert_order_shows(shop, "a", "amount", "1050");
    assert_order_shows(shop, "a", "items.*.price", "1200 350");
    assert_order_shows(shop, "a", "charges.*.amount", "800 -2000");
}

static void amount_that_is_given_overrides_the_sum(void **state)
{
    struct shop *shop = *state;
    struct order_input place = charged(shop, "a", "tea", 8);

    ask_stock(shop, stock_of("tea", 1));
    place.order.amount = 7;
    assert_outcome(ask_order(shop, place), CREATED);
    assert_order_shows(shop, "a", "amount", "7");
    assert_order_shows(shop, "a", "items.0.price", "100");
}

static void only_the_final_sum_is_raised_to_zero(void **state)
{
    struct shop *shop = *state;
    struct order_input place = charged(shop, "shipped", "tea", -PRICE - 5);

    ask_stock(shop, stock_of("tea", 2));
    add_charge(shop, &place.order.charges, "shipping", 8);
    ask_order(shop, place);
    ask_order(shop, charged(shop, "free", "tea", -PRICE - 5));
    assert_order_shows(shop, "shipped", "amount", "3");
    assert_order_shows(shop, "free", "amount", "0");
}

static void sum_may_reach_the_largest_amount_but_not_pass_it(void **state)
{
    struct shop *shop = *state;
    struct order_input two_lines = order_of(shop, "a", "gold", 1);

    ask_stock(shop, priced_stock_of("gold", AMOUNT_MAX - 1, NULL));
    assert_outcome(ask_stock(shop, priced_stock_of("pin", 1, NULL)), CREATED);
    add_line(shop, &two_lines.order.lines, "pin", 2);
    assert_invalid(ask_order(shop, two_lines), "items");
    assert_invalid(ask_order(shop, charged(shop, "a", "gold", 2)), "charges");

    two_lines.order.lines.at[1].quantity = 1;
    ask_order(shop, two_lines);
    ask_order(shop, charged(shop, "b", "gold", 1));
    assert_int_equal(read_order(shop, "a")->amount, AMOUNT_MAX);
    assert_int_equal(read_order(shop, "b")->amount, AMOUNT_MAX);
}

static void most_and_largest_charges_cannot_overflow(void **state)
{
    struct shop *shop = *state;
    struct order_input fees = order_of(shop, "fees", "tea", 1),
                       coupons = order_of(shop, "coupons", "tea", 1),
                       both = order_of(shop, "both", "tea", 1);

    for (int i = 0; i < ORDER_CHARGES_MAX; i++) {
        add_charge(shop, &fees.order.charges, "fee", AMOUNT_MAX);
        add_charge(shop, &coupons.order.charges, "coupon", -AMOUNT_MAX);
        add_charge(shop, &both.order.charges, "either",
                   i < ORDER_CHARGES_MAX / 2 ? AMOUNT_MAX : -AMOUNT_MAX);
    }
    assert_outcome(ask_stock(shop, stock_of("tea", 3)), CREATED);
    assert_invalid(ask_order(shop, fees), "charges");
    ask_order(shop, coupons);
    ask_order(shop, both);
    assert_order_shows(shop, "coupons", "amount", "0");
    assert_order_shows(shop, "both", "amount", "100");
}

static void charge_is_not_taken_for_the_whole_cost_of_an_unpriced_item(void **state)
{
    struct shop *shop = *state;
    struct order_input place = charged(shop, "a", "tea", 8);

    assert_outcome(ask_stock(shop, priced_stock_of("tea", ABSENT, NULL)), CREATED);
    struct request *refused = ask_order(shop, place);
    assert_no_change(refused, PRICE_MISSING);
    assert_text_equal(refused->verdict.sku, TEXT("tea"));

    place.order.amount = 108;
    assert_outcome(ask_order(shop, place), CREATED);
    assert_order_shows(shop, "a", "items.0.price", "null");
}

static void order_without_items_costs_its_charges_or_has_no_amount(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, charged(shop, "fee", NULL, 8));
    ask_order(shop, order_of(shop, "bare", NULL, 0));
    assert_order_shows(shop, "fee", "amount", "8");
    assert_order_shows(shop, "bare", "amount", "null");
    assert_order_shows(shop, "bare", "state", "pending");
}

static void stated_price_must_be_the_skus_or_the_sales(void **state)
{
    struct shop *shop = *state;
    struct order_input plain = order_of(shop, "a", "tea", 1),
                       in_sale = sale_order_of(shop, "b", "ann", "tea", 1);

    ask_stock(shop, stock_of("tea", 2));
    assert_outcome(ask_sale(shop, "sale", "tea", 1, 1), CREATED);
    plain.order.lines.at[0].price = PRICE / 2;
    in_sale.order.lines.at[0].price = PRICE;
    assert_invalid(ask_order(shop, plain), "items");
    assert_invalid(ask_order(shop, in_sale), "items");

    plain.order.lines.at[0].price = PRICE;
    in_sale.order.lines.at[0].price = PRICE / 2;
    assert_outcome(ask_order(shop, plain), CREATED);
    assert_outcome(ask_order(shop, in_sale), CREATED);
}

static void wrong_price_is_refused_on_either_of_two_lines_of_one_sku(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_stock(shop, stock_of("tea", 2)), CREATED);
    for (size_t wrong = 0; wrong < 2; wrong++) {
        struct order_input place = order_of(shop, "a", "tea", 1);
        add_line(shop, &place.order.lines, "tea", 1);
        place.order.lines.at[wrong].price = 1;
        place.order.lines.at[1 - wrong].price = PRICE;
        assert_invalid(ask_order(shop, place), "items");
    }
}

/* Currencies */

static void order_takes_the_currency_of_its_sku_and_refuses_another(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("tea", 26800, "JPY"));
    assert_outcome(order_in(shop, "silent", "tea", NULL), CREATED);
    assert_outcome(order_in(shop, "same", "tea", "JPY"), CREATED);
    assert_no_change(order_in(shop, "other", "tea", "CNY"), CURRENCY_MISMATCH);
    assert_order_shows(shop, "silent", "currency", "JPY");
}

static void price_without_a_currency_takes_the_orders(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "cart", "tea", 1);

    ask_stock(shop, stock_of("tea", 3));
    ask_stock(shop, priced_stock_of("cup", PRICE, "JPY"));
    order_in(shop, "silent", "tea", NULL);
    order_in(shop, "named", "tea", "EUR");
    add_line(shop, &cart.order.lines, "cup", 1);
    ask_order(shop, cart);
    assert_order_shows(shop, "silent", "currency", "CNY");
    assert_order_shows(shop, "named", "currency", "EUR");
    assert_order_shows(shop, "cart", "currency", "JPY");
}

static void cart_in_two_currencies_is_refused_even_with_an_amount(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", "tea", 1);

    ask_stock(shop, priced_stock_of("tea", PRICE, "CNY"));
    assert_outcome(ask_stock(shop, priced_stock_of("cup", PRICE, "JPY")), CREATED);
    add_line(shop, &cart.order.lines, "cup", 1);
    cart.order.amount = PRICE;
    struct request *refused = ask_order(shop, cart);
    assert_no_change(refused, CURRENCY_MISMATCH);
    assert_text_equal(refused->verdict.sku, TEXT("cup"));
}

static void sale_is_in_its_own_currency_or_else_the_one_that_its_sku_had(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    ask_stock(shop, priced_stock_of("tea", PRICE, "JPY"));
    ask_sale_put(shop, put);
    ask_stock(shop, priced_stock_of("tea", PRICE, "USD"));
    ask_order(shop, sale_order_of(shop, "before", "ann", "tea", 1));
    put.currency = TEXT("EUR");
    put.fingerprint++;
    ask_sale_put(shop, put);
    ask_order(shop, sale_order_of(shop, "after", "bob", "tea", 1));
    assert_order_shows(shop, "before", "currency", "JPY");
    assert_order_shows(shop, "after", "currency", "EUR");
}

static void sku_changes_its_currency_only_with_a_new_price(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("tea", 26800, NULL));
    assert_outcome(ask_stock(shop, priced_stock_of("tea", ABSENT, "CNY")), OK);
    assert_invalid(ask_stock(shop, priced_stock_of("tea", ABSENT, "JPY")), "price");
    assert_outcome(ask_stock(shop, priced_stock_of("tea", 5500, "JPY")), OK);
    assert_outcome(ask_stock(shop, priced_stock_of("tea", 5600, NULL)), OK);
    assert_shows(shop, read_stock(shop, "tea"), "currency", "JPY");
}

/* Free orders */

static void free_order_is_paid_in_the_commit_that_places_it(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_stock(shop, stock_of("tea", 1)), CREATED);
    struct request *placed = ask_order(shop, charged(shop, "a", "tea", -PRICE));
    assert_outcome(placed, CREATED);
    assert_shows(shop, placed->verdict.record, "history.*.state", "pending paid");
    assert_shows(shop, placed->verdict.record, "history.*.cause", "placed free");
    assert_shows(shop, placed->verdict.record, "amount_paid", "0");
    assert_no_change(ask_order(shop, charged(shop, "b", "tea", -PRICE)), SOLD_OUT);
    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/1");
    assert_int_equal(count_events(shop, EVENT_ORDER_CREATED), 1);
    assert_int_equal(count_events(shop, EVENT_ORDER_PAID), 1);
}

static void free_order_ignores_a_report_of_nothing_and_refunds_money(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_order(shop, charged(shop, "a", NULL, 0)), CREATED);
    assert_no_change(ask_pay(shop, "a", "nothing", ABSENT), OK);
    assert_refunded(ask_pay(shop, "a", "money", 1), REFUND_SECOND_PAYMENT);
}

static void free_order_waits_in_a_queue_and_counts_against_the_limit(void **state)
{
    struct shop *shop = *state;
    struct order_input place = queued_order_of(shop, "ann", "tea", 1);

    ask_stock(shop, stock_of("tea", 2));
    ask_sale(shop, "sale", "tea", 1, 1);
    ask_order(shop, queued_order_of(shop, "holder", "tea", 1));
    add_charge(shop, &place.order.charges, "coupon", -PRICE);
    assert_outcome(ask_order(shop, place), ACCEPTED);
    ask_order(shop, queued_order_of(shop, "behind", "tea", 1));
    assert_order_shows(shop, "ann", "state", "queued");

    shop_pass(shop, HOLD_MS);
    assert_order_shows(shop, "ann", "history.*.cause", "placed turn_came free");
    assert_order_shows(shop, "behind", "state", "failed");
    assert_outcome(ask_sale(shop, "sale", "tea", 2, 1), OK);
    assert_no_change(ask_order(shop, sale_order_of(shop, "again", "ann", "tea", 1)), LIMIT_REACHED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(amount_is_the_prices_plus_the_charges),
        VERIFIED_TEST(amount_that_is_given_overrides_the_sum),
        VERIFIED_TEST(only_the_final_sum_is_raised_to_zero),
        VERIFIED_TEST(sum_may_reach_the_largest_amount_but_not_pass_it),
        VERIFIED_TEST(most_and_largest_charges_cannot_overflow),
        VERIFIED_TEST(charge_is_not_taken_for_the_whole_cost_of_an_unpriced_item),
        VERIFIED_TEST(order_without_items_costs_its_charges_or_has_no_amount),
        VERIFIED_TEST(stated_price_must_be_the_skus_or_the_sales),
        VERIFIED_TEST(wrong_price_is_refused_on_either_of_two_lines_of_one_sku),
        VERIFIED_TEST(order_takes_the_currency_of_its_sku_and_refuses_another),
        VERIFIED_TEST(price_without_a_currency_takes_the_orders),
        VERIFIED_TEST(cart_in_two_currencies_is_refused_even_with_an_amount),
        VERIFIED_TEST(sale_is_in_its_own_currency_or_else_the_one_that_its_sku_had),
        VERIFIED_TEST(sku_changes_its_currency_only_with_a_new_price),
        VERIFIED_TEST(free_order_is_paid_in_the_commit_that_places_it),
        VERIFIED_TEST(free_order_ignores_a_report_of_nothing_and_refunds_money),
        VERIFIED_TEST(free_order_waits_in_a_queue_and_counts_against_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
