#include "core/txn/limits.h"
#include "support/request.h"

static void deadline_decides_a_payment_even_if_the_sweep_is_behind(void **state)
{
    struct shop *shop = *state;

    shop->sweep_held = true;
    ask_stock(shop, stock_of("tea", 3));
    ask_order(shop, order_of(shop, "before", "tea", 1));
    ask_order(shop, order_of(shop, "at", "tea", 1));
    assert_outcome(ask_order(shop, order_of(shop, "after", "tea", 1)), CREATED);

    shop_advance(shop, HOLD_MS - 1);
    assert_outcome(ask_pay(shop, "before", "t1", PRICE), OK);
    shop_advance(shop, 1);
    assert_refunded(ask_pay(shop, "at", "t2", PRICE), REFUND_LATE);
    assert_string_equal(read_figures(shop, "tea"), "1/1/0/1");
    shop_advance(shop, 1);
    assert_refunded(ask_pay(shop, "after", "t3", PRICE), REFUND_LATE);

    shop->sweep_held = false;
    assert_string_equal(read_figures(shop, "tea"), "2/0/0/1");
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 2);
}

/* A hundred orders whose deadlines lie around the instant at which all are paid. */
static int64_t race(struct shop *shop, struct random *random, int first)
{
    struct request *payments[100];
    int64_t holds_ms[100], paid = 0;

    for (int i = 0; i < 100; i++) {
        struct order_input place = order_of(shop, shop_id(shop, "o", first + i), "tea", 1);
        holds_ms[i] = place.expires_in_ms = HOLD_MS + random_between(random, -1, 2);
        ask_order(shop, place);
    }
    shop_run(shop);
    shop_advance(shop, HOLD_MS);
    shop->sweep_held = random_next(random) % 2;
    for (int i = 0; i < 100; i++) {
        payments[i] =
            ask_pay(shop, shop_id(shop, "o", first + i), shop_id(shop, "t", first + i), PRICE);
    }
    for (int i = 0; i < 100; i++) {
        bool in_time = holds_ms[i] > HOLD_MS;
        assert_int_equal(outcome_of(payments[i]), in_time ? OUTCOME_OK : OUTCOME_REFUND_DUE);
        paid += in_time;
    }
    return paid;
}

static void each_race_with_expiry_has_one_outcome(void **state)
{
    struct shop *shop = *state;
    struct random random = check_random();
    int64_t races = 10000, paid = 0;

    ask_stock(shop, stock_of("tea", races));
    for (int first = 0; first < races; first += 100) {
        paid += race(shop, &random, first);
    }
    shop->sweep_held = false;
    shop_pass(shop, HOUR_MS);
    assert_int_equal(count_events(shop, EVENT_ORDER_PAID), paid);
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), races - paid);
    assert_int_equal(shop_head(shop).totals.refunds_due, races - paid);
    assert_int_equal(read_stock(shop, "tea")->available, races - paid);
    assert_int_equal(read_stock(shop, "tea")->sold, paid);
}

static void late_payment_never_takes_a_unit_from_its_new_holder(void **state)
{
    struct shop *shop = *state;

    for (enum late_payment rule = 0; rule < LATE_PAYMENT_COUNT; rule++) {
        const char *sku = shop_id(shop, "tea", rule), *late = shop_id(shop, "late", rule);
        struct order_input place = order_of(shop, late, sku, 1);
        place.order.late_payment = rule;
        ask_stock(shop, stock_of(sku, 1));
        assert_outcome(ask_order(shop, place), CREATED);
        shop_advance(shop, HOLD_MS);
        assert_outcome(ask_order(shop, order_of(shop, shop_id(shop, "new", rule), sku, 1)),
                       CREATED);
        assert_refunded(ask_pay(shop, late, late, PRICE), REFUND_LATE);
        assert_refunded(ask_pay(shop, late, late, PRICE), REFUND_LATE);
        assert_int_equal(read_order(shop, late)->refunds.count, 1);
        assert_string_equal(read_figures(shop, sku), "0/1/0/0");
    }
}

static void late_payment_reserves_a_free_unit_if_asked_to(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "a", "tea", 1);

    place.order.late_payment = LATE_PAYMENT_RESERVE;
    ask_stock(shop, stock_of("tea", 1));
    assert_outcome(ask_order(shop, place), CREATED);
    shop_pass(shop, HOUR_MS);
    assert_outcome(ask_pay(shop, "a", "t", PRICE), OK);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/1");
}

static void grace_keeps_the_stock_for_a_payment_on_its_way(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "paid", "tea", 1);

    ask_stock(shop, stock_of("tea", 2));
    place.order.grace_ms = MINUTE_MS;
    ask_order(shop, place);
    place.order.record.id = TEXT("unpaid");
    assert_outcome(ask_order(shop, place), CREATED);
    shop_pass(shop, HOLD_MS);
    assert_int_equal(count_events(shop, EVENT_ORDER_CLOSING), 2);
    shop_pass(shop, MINUTE_MS - 1);
    assert_outcome(ask_pay(shop, "paid", "t", PRICE), OK);
    assert_string_equal(read_figures(shop, "tea"), "0/1/0/1");
    shop_pass(shop, 1);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/1");
}

static void transaction_reported_many_times_pays_once(void **state)
{
    struct shop *shop = *state;
    struct request *reports[16];

    ask_stock(shop, stock_of("tea", 5));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        reports[i] = ask_pay(shop, "a", "t", PRICE);
    }
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        assert_outcome(reports[i], OK);
    }
    assert_string_equal(read_figures(shop, "tea"), "4/0/0/1");
    assert_int_equal(count_events(shop, EVENT_ORDER_PAID), 1);
}

static void first_verdict_on_a_transaction_is_final(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 5));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    ask_order(shop, order_of(shop, "b", "tea", 1));
    assert_refunded(ask_pay(shop, "a", "short", PRICE - 1), REFUND_AMOUNT_MISMATCH);
    assert_refunded(ask_pay(shop, "a", "short", PRICE), REFUND_AMOUNT_MISMATCH);
    assert_outcome(ask_pay(shop, "b", "short", PRICE), ID_CONFLICT);
    assert_outcome(ask_pay(shop, "a", "right", PRICE), OK);
    assert_refunded(ask_pay(shop, "a", "again", PRICE), REFUND_SECOND_PAYMENT);
    assert_int_equal(shop_head(shop).totals.refunds_due, 2);
}

static void order_full_of_wrong_payments_still_takes_the_right_one(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 1));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    for (int i = 0; i < ORDER_PAYMENTS_MAX; i++) {
        ask_pay(shop, "a", shop_id(shop, "t", i), 1);
    }
    assert_outcome(ask_pay(shop, "a", "wrong", 1), ORDER_FULL);
    assert_outcome(ask_pay(shop, "a", "right", PRICE), OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(deadline_decides_a_payment_even_if_the_sweep_is_behind),
        SHOP_TEST(each_race_with_expiry_has_one_outcome),
        SHOP_TEST(late_payment_never_takes_a_unit_from_its_new_holder),
        SHOP_TEST(late_payment_reserves_a_free_unit_if_asked_to),
        SHOP_TEST(grace_keeps_the_stock_for_a_payment_on_its_way),
        SHOP_TEST(transaction_reported_many_times_pays_once),
        SHOP_TEST(first_verdict_on_a_transaction_is_final),
        SHOP_TEST(order_full_of_wrong_payments_still_takes_the_right_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
