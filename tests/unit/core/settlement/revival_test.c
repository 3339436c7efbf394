/* Money that the gateway took before the deadline, and that is reported after it. */
#include "support/request.h"

#define DEADLINE_MS (SHOP_OPENS_AT_MS + HOLD_MS)

static struct request *report(struct shop *shop, const char *transaction_id, int64_t paid_at_ms)
{
    struct payment_report report = pay_of("a", transaction_id, ABSENT);

    report.paid_at_ms = paid_at_ms;
    return ask_report(shop, report);
}

static struct request *report_in_time(struct shop *shop, const char *transaction_id)
{
    return report(shop, transaction_id, DEADLINE_MS - 1);
}

static void let_lapse(struct shop *shop, struct order_input place)
{
    assert_outcome(ask_order(shop, place), CREATED);
    shop_pass(shop, HOLD_MS + 5 * SECOND_MS);
}

static void let_tea_lapse(struct shop *shop)
{
    ask_stock(shop, stock_of("tea", 1));
    let_lapse(shop, order_of(shop, "a", "tea", 1));
}

/* The sale has two of the three that there are. */
static void let_sale_tea_lapse(struct shop *shop)
{
    ask_stock(shop, stock_of("tea", 3));
    ask_sale(shop, "sale", "tea", 2, 1);
    let_lapse(shop, sale_order_of(shop, "a", "ann", "tea", 1));
}

static void money_paid_before_the_deadline_takes_the_stock_again(void **state)
{
    struct shop *shop = *state;

    let_tea_lapse(shop);
    assert_refunded(report(shop, "at", DEADLINE_MS), REFUND_LATE);
    assert_outcome(report_in_time(shop, "before"), OK);
    assert_order_shows(shop, "a", "history.*.cause", "placed deadline late_payment");
    assert_int_equal(read_order(shop, "a")->payments.at[1].paid_at_ms, DEADLINE_MS - 1);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/1");
}

static void money_paid_in_time_for_stock_that_is_gone_is_one_refund(void **state)
{
    struct shop *shop = *state;

    let_tea_lapse(shop);
    ask_order(shop, order_of(shop, "rival", "tea", 1));
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);
    assert_outcome(ask_cancel(shop, "rival"), OK);
    assert_no_change(report_in_time(shop, "t"), REFUND_DUE);
}

static void wrong_money_paid_in_time_takes_no_stock(void **state)
{
    struct shop *shop = *state;
    struct payment_report less = pay_of("a", "less", PRICE - 1),
                          foreign = pay_of("a", "foreign", PRICE);

    let_tea_lapse(shop);
    less.paid_at_ms = foreign.paid_at_ms = DEADLINE_MS - 1;
    foreign.currency = TEXT("JPY");
    assert_refunded(ask_report(shop, less), REFUND_AMOUNT_MISMATCH);
    assert_refunded(ask_report(shop, foreign), REFUND_AMOUNT_MISMATCH);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/0");
}

static void gateways_time_never_counts_against_an_order_that_holds_its_stock(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    assert_outcome(report(shop, "t", DEADLINE_MS + DAY_MS), OK);
}

static void cancelled_order_is_not_revived(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_cancel(shop, "a");
    assert_refunded(report(shop, "t", shop->now_ms - 1), REFUND_LATE);
}

static void expired_order_is_not_revived_once_it_is_cancelled_with_a_refund(void **state)
{
    struct shop *shop = *state;
    struct checkout_cancel cancel = {TEXT("a"), .if_paid = IF_PAID_REFUND};

    let_tea_lapse(shop);
    assert_no_change(ask_cancel(shop, "a"), OK);
    assert_outcome(ask_cancellation(shop, cancel), OK);
    assert_no_change(ask_cancellation(shop, cancel), OK);
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);
    assert_refunded(report_in_time(shop, "u"), REFUND_LATE);
    assert_order_shows(shop, "a", "state", "expired");
}

static void paused_sale_gives_its_unit_for_money_paid_in_time(void **state)
{
    struct shop *shop = *state;

    let_sale_tea_lapse(shop);
    ask_pause(shop, "sale", true);
    assert_outcome(report_in_time(shop, "t"), OK);
    assert_string_equal(read_figures(shop, "tea"), "1/0/1/1");
}

static void unit_of_an_ended_sale_is_taken_from_its_sku(void **state)
{
    struct shop *shop = *state;

    let_sale_tea_lapse(shop);
    ask_end(shop, "sale");
    assert_outcome(report_in_time(shop, "t"), OK);
    assert_string_equal(read_figures(shop, "tea"), "2/0/0/1");
    assert_shows(shop, read_sale(shop, "sale"), "items.0.sold", "1");
}

static void revival_neither_passes_the_limit_nor_overtakes_the_queue(void **state)
{
    struct shop *shop = *state;

    let_sale_tea_lapse(shop);
    ask_order(shop, sale_order_of(shop, "again", "ann", "tea", 1));
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);

    ask_order(shop, queued_order_of(shop, "holder", "tea", 1));
    assert_outcome(ask_order(shop, queued_order_of(shop, "waiting", "tea", 1)), ACCEPTED);
    ask_pause(shop, "sale", true);
    ask_cancel(shop, "again");
    assert_refunded(report_in_time(shop, "u"), REFUND_LATE);
}

static void lines_that_now_share_a_sku_need_its_units_together(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", "tea", 1);

    cart.order.buyer = TEXT("ann");
    add_sale_line(shop, &cart.order.lines, "sale", "tea", 1);
    ask_stock(shop, stock_of("tea", 2));
    ask_sale(shop, "sale", "tea", 1, 1);
    let_lapse(shop, cart);
    ask_end(shop, "sale");
    ask_order(shop, order_of(shop, "rival", "tea", 1));
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);

    ask_cancel(shop, "rival");
    assert_outcome(report_in_time(shop, "u"), OK);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/2");
}

static void item_that_is_no_longer_sold_is_not_revived(void **state)
{
    struct shop *shop = *state;

    let_sale_tea_lapse(shop);
    ask_stock(shop, stock_of("cup", 1));
    assert_outcome(ask_sale(shop, "sale", "cup", 1, 1), OK);
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);
}

static void retired_sku_is_not_revived(void **state)
{
    struct shop *shop = *state;

    let_tea_lapse(shop);
    assert_outcome(ask_retire(shop, "tea"), OK);
    assert_refunded(report_in_time(shop, "t"), REFUND_LATE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(money_paid_before_the_deadline_takes_the_stock_again),
        VERIFIED_TEST(money_paid_in_time_for_stock_that_is_gone_is_one_refund),
        VERIFIED_TEST(wrong_money_paid_in_time_takes_no_stock),
        VERIFIED_TEST(gateways_time_never_counts_against_an_order_that_holds_its_stock),
        VERIFIED_TEST(cancelled_order_is_not_revived),
        VERIFIED_TEST(expired_order_is_not_revived_once_it_is_cancelled_with_a_refund),
        VERIFIED_TEST(paused_sale_gives_its_unit_for_money_paid_in_time),
        VERIFIED_TEST(unit_of_an_ended_sale_is_taken_from_its_sku),
        VERIFIED_TEST(revival_neither_passes_the_limit_nor_overtakes_the_queue),
        VERIFIED_TEST(lines_that_now_share_a_sku_need_its_units_together),
        VERIFIED_TEST(item_that_is_no_longer_sold_is_not_revived),
        VERIFIED_TEST(retired_sku_is_not_revived),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
