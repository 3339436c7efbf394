#include "support/request.h"

/* The order "a" costs 100, and "b" 200. */
static void place_two(struct shop *shop)
{
    ask_stock(shop, stock_of("tea", 3));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    assert_outcome(ask_order(shop, order_of(shop, "b", "tea", 2)), CREATED);
}

static struct request *charge(struct shop *shop, const char *ids, int64_t amount)
{
    return ask_combined(shop, pay_of(ids, "t", amount));
}

static void assert_names(const struct request *request, const char *id)
{
    assert_text_equal(request->verdict.order, text_of(id));
}

static void share_of_an_expired_order_is_refunded_and_the_other_pays(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(1);

    place_two(shop);
    assert_outcome(ask_extend(shop, "a", shop->now_ms + DAY_MS), OK);
    shop->sweep_held = true;
    shop_advance(shop, HOLD_MS);
    assert_outcome(charge(shop, "a b", 300), OK);
    assert_no_change(charge(shop, "b a", 300), OK);
    assert_order_shows(shop, "a", "amount_paid", "100");
    assert_order_shows(shop, "b", "refunds.*.amount", "200");
    assert_string_equal(read_figures(shop, "tea"), "2/0/0/1");
    query.transaction_id = TEXT("t");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "b a");
}

static void charge_that_cannot_be_shared_out_records_nothing(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("sake", PRICE, "JPY"));
    ask_order(shop, order_of(shop, "yen", "sake", 1));
    ask_order(shop, order_of(shop, "bare", NULL, 0));
    place_two(shop);
    assert_no_change(charge(shop, "a b", 299), AMOUNT_MISMATCH);
    assert_no_change(charge(shop, "a b", 301), AMOUNT_MISMATCH);
    assert_invalid(charge(shop, NULL, 1), "orders");
    assert_invalid(charge(shop, "a b a", 400), "orders");

    struct request *missing = charge(shop, "a missing", 100), *bare = charge(shop, "a bare", 100),
                   *foreign = charge(shop, "a yen", 200);
    assert_no_change(missing, NOT_FOUND);
    assert_outcome(bare, AMOUNT_REQUIRED);
    assert_outcome(foreign, CURRENCY_MISMATCH);
    assert_names(missing, "missing");
    assert_names(bare, "bare");
    assert_names(foreign, "yen");
}

static void transaction_is_tied_to_the_orders_of_its_first_report(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("cup", 2));
    ask_order(shop, order_of(shop, "c", "cup", 2));
    place_two(shop);
    assert_outcome(charge(shop, "a b", 300), OK);
    assert_no_change(charge(shop, "a", 100), ID_CONFLICT);
    assert_no_change(charge(shop, "a c", 300), ID_CONFLICT);
    assert_no_change(charge(shop, "a b c", 500), ID_CONFLICT);
    assert_no_change(charge(shop, "a b", 301), ID_CONFLICT);
    assert_no_change(ask_pay(shop, "c", "t", ABSENT), ID_CONFLICT);
    assert_no_change(ask_pay(shop, "b", "t", ABSENT), OK);
}

static void share_is_what_the_parts_leave_and_nothing_for_a_free_order(void **state)
{
    struct shop *shop = *state;

    place_two(shop);
    ask_stock(shop, priced_stock_of("gift", 0, NULL));
    ask_order(shop, order_of(shop, "free", "gift", 1));
    ask_part(shop, "b", "deposit", 30);
    assert_outcome(charge(shop, "a free b", 270), OK);
    assert_no_change(charge(shop, "a free b", 270), OK);
    assert_order_shows(shop, "b", "payments.*.amount", "30 170");
    assert_order_shows(shop, "free", "payments", "[]");
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/3");
}

static void charge_in_another_currency_is_refunded_to_each(void **state)
{
    struct shop *shop = *state;
    struct payment_report report = pay_of("a b", "t", 300);

    place_two(shop);
    report.currency = TEXT("JPY");
    assert_outcome(ask_combined(shop, report), OK);
    assert_no_change(ask_combined(shop, report), OK);
    assert_order_shows(shop, "a", "refunds.*.currency", "JPY");
    assert_order_shows(shop, "b", "refunds.*.currency", "JPY");
    report.currency = TEXT("CNY");
    assert_no_change(ask_combined(shop, report), ID_CONFLICT);
}

static void shares_paid_in_time_revive_orders_only_within_the_limit(void **state)
{
    struct shop *shop = *state;
    struct payment_report report = pay_of("a b", "t", PRICE);

    report.paid_at_ms = shop->now_ms;
    ask_stock(shop, stock_of("tea", 5));
    ask_sale(shop, "sale", "tea", 5, 1);
    assert_outcome(ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 1)), CREATED);
    shop_pass(shop, HOLD_MS);
    assert_outcome(ask_order(shop, sale_order_of(shop, "b", "ann", "tea", 1)), CREATED);
    shop_pass(shop, HOLD_MS);
    assert_outcome(ask_combined(shop, report), OK);
    assert_order_shows(shop, "a", "state", "paid");
    assert_order_shows(shop, "b", "refunds.*.reason", "late");
}

static void charge_for_the_most_orders_at_the_largest_amounts_cannot_overflow(void **state)
{
    struct shop *shop = *state;
    const char *ids = NULL;

    for (int i = 0; i < PAYMENT_ORDERS_MAX; i++) {
        const char *id = shop_id(shop, "o", i);
        struct order_input place = order_of(shop, id, NULL, 0);
        place.order.amount = AMOUNT_MAX;
        ask_order(shop, place);
        ids = ids ? arena_format(&shop->arena, "%s %s", ids, id).at : id;
    }
    shop_run(shop);
    assert_no_change(charge(shop, ids, AMOUNT_MAX), AMOUNT_MISMATCH);
}

static void transaction_is_kept_until_its_last_order_is_pruned(void **state)
{
    struct shop *shop = *state;

    place_two(shop);
    assert_outcome(charge(shop, "a b", 300), OK);
    shop_pass(shop, DAY_MS);
    ask_refund(shop, (struct refund_request){.order_id = TEXT("b"), .id = TEXT("r"), .amount = 1});
    assert_outcome(ask_resolve(shop, TEXT("r"), REFUND_SUCCEEDED), OK);
    shop_pass(shop, SHOP_PAID_RETENTION_MS - HOUR_MS);
    assert_false(shop_has(shop, &order_kind, "a"));
    assert_no_change(ask_pay(shop, "b", "t", ABSENT), OK);
    shop_pass(shop, DAY_MS);
    assert_false(shop_has(shop, &transaction_kind, "t"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(share_of_an_expired_order_is_refunded_and_the_other_pays),
        VERIFIED_TEST(charge_that_cannot_be_shared_out_records_nothing),
        VERIFIED_TEST(transaction_is_tied_to_the_orders_of_its_first_report),
        VERIFIED_TEST(share_is_what_the_parts_leave_and_nothing_for_a_free_order),
        VERIFIED_TEST(charge_in_another_currency_is_refunded_to_each),
        VERIFIED_TEST(shares_paid_in_time_revive_orders_only_within_the_limit),
        VERIFIED_TEST(charge_for_the_most_orders_at_the_largest_amounts_cannot_overflow),
        VERIFIED_TEST(transaction_is_kept_until_its_last_order_is_pruned),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
