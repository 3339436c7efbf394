#include "support/request.h"

static void buy_two(struct shop *shop)
{
    ask_stock(shop, stock_of("tea", 2));
    ask_order(shop, order_of(shop, "a", "tea", 2));
    assert_outcome(ask_pay(shop, "a", "t", ABSENT), OK);
}

static struct request *refund(struct shop *shop, const char *id, int64_t amount, int64_t restock)
{
    struct refund_request request = {.order_id = TEXT("a"), .id = text_of(id), .amount = amount};

    if (restock > 0) {
        add_line(shop, &request.restock, "tea", restock);
    }
    return ask_refund(shop, request);
}

static void repeated_refund_and_a_cancel_restock_once(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    assert_outcome(refund(shop, "r", PRICE, 1), OK);
    assert_outcome(refund(shop, "r", PRICE, 1), OK);
    assert_outcome(ask_cancel(shop, "a"), ALREADY_PAID);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/2");
    assert_int_equal(count_events(shop, EVENT_REFUND_DUE), 1);
}

static void refunds_never_exceed_what_was_paid_or_bought(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    assert_outcome(refund(shop, "r1", PRICE, 1), OK);
    assert_outcome(refund(shop, "r2", PRICE + 1, 1), REFUND_TOO_LARGE);
    assert_outcome(refund(shop, "r2", PRICE, 2), REFUND_TOO_LARGE);
    assert_outcome(refund(shop, "r2", PRICE, 1), OK);
    assert_string_equal(read_figures(shop, "tea"), "2/0/0/2");
}

static void assert_amounts(struct shop *shop, int64_t refunded, int64_t refundable)
{
    const struct order *order = read_order(shop, "a");

    assert_int_equal(order_amount_refunded(order), refunded);
    assert_int_equal(order_amount_refundable(order), refundable);
}

static void failed_refund_is_owed_until_it_is_written_off(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    refund(shop, "r1", 2 * PRICE, 0);
    assert_outcome(ask_resolve(shop, TEXT("r1"), REFUND_FAILED), OK);
    assert_int_equal(shop_head(shop).totals.refunds_failed, 1);
    assert_amounts(shop, 0, 0);
    assert_outcome(refund(shop, "r2", 1, 0), REFUND_TOO_LARGE);

    assert_outcome(ask_resolve(shop, TEXT("r1"), REFUND_WRITTEN_OFF), OK);
    assert_int_equal(shop_head(shop).totals.refunds_failed, 0);
    assert_amounts(shop, 0, 2 * PRICE);
    assert_outcome(refund(shop, "r2", PRICE, 0), OK);
    assert_outcome(ask_resolve(shop, TEXT("r1"), REFUND_SUCCEEDED), ALREADY_RESOLVED);
    assert_outcome(ask_retry(shop, TEXT("r1")), ALREADY_RESOLVED);
    assert_outcome(ask_resolve(shop, TEXT("r2"), REFUND_SUCCEEDED), OK);
    assert_outcome(ask_resolve(shop, TEXT("r2"), REFUND_FAILED), ALREADY_RESOLVED);
    assert_amounts(shop, PRICE, PRICE);
}

static void retry_makes_a_failed_refund_due_once(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    refund(shop, "r", PRICE, 1);
    ask_resolve(shop, TEXT("r"), REFUND_FAILED);
    assert_outcome(ask_retry(shop, TEXT("r")), OK);
    assert_outcome(ask_retry(shop, TEXT("r")), OK);
    assert_int_equal(shop_head(shop).totals.refunds_due, 1);
    assert_int_equal(count_events(shop, EVENT_REFUND_DUE), 2);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/2");
}

static void paid_order_can_be_refunded_for_its_own_retention(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    shop_pass(shop, 364 * DAY_MS);
    assert_outcome(ask_order(shop, order_of(shop, "a", "tea", 2)), OK);
    assert_outcome(refund(shop, "r", PRICE, 0), OK);
    assert_outcome(ask_resolve(shop, TEXT("r"), REFUND_SUCCEEDED), OK);
    shop_pass(shop, SHOP_PAID_RETENTION_MS - SECOND_MS);
    assert_outcome(ask_read(shop, &refund_kind, "r"), OK);
    shop_pass(shop, 2 * SECOND_MS);
    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
}

static void money_that_is_owed_outlives_retention(void **state)
{
    struct shop *shop = *state;

    buy_two(shop);
    struct request *second = ask_pay(shop, "a", "second", ABSENT);
    assert_outcome(second, REFUND_DUE);
    struct text id = arena_copy(&shop->arena, second->verdict.refund->record.id);

    shop_pass(shop, 2 * SHOP_PAID_RETENTION_MS);
    assert_outcome(ask_resolve(shop, id, REFUND_FAILED), OK);
    shop_pass(shop, 2 * SHOP_PAID_RETENTION_MS);
    assert_outcome(ask_resolve(shop, id, REFUND_SUCCEEDED), OK);
    shop_pass(shop, SHOP_PAID_RETENTION_MS);
    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
    assert_outcome(ask_read(shop, &refund_kind, id.at), NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(repeated_refund_and_a_cancel_restock_once),
        SHOP_TEST(refunds_never_exceed_what_was_paid_or_bought),
        SHOP_TEST(failed_refund_is_owed_until_it_is_written_off),
        SHOP_TEST(retry_makes_a_failed_refund_due_once),
        SHOP_TEST(paid_order_can_be_refunded_for_its_own_retention),
        SHOP_TEST(money_that_is_owed_outlives_retention),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
