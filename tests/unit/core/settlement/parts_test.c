#include "support/request.h"

/* The order is "a", and costs 100. A gift card has paid 30 of that. */
static void pay_deposit(struct shop *shop, enum late_payment late_payment)
{
    struct order_input place = order_of(shop, "a", "tea", 1);

    place.order.late_payment = late_payment;
    ask_stock(shop, stock_of("tea", 1));
    ask_order(shop, place);
    assert_outcome(ask_part(shop, "a", "gift", 30), OK);
}

/* Then points pay 20, and a card 50. */
static void pay_in_three(struct shop *shop)
{
    pay_deposit(shop, LATE_PAYMENT_REFUND);
    ask_part(shop, "a", "points", 20);
    assert_outcome(ask_part(shop, "a", "card", 50), OK);
}

static struct request *refund(struct shop *shop, const char *id, int64_t amount,
                              const char *transaction_id)
{
    return ask_refund(shop, (struct refund_request){(uint64_t)amount, TEXT("a"), text_of(id),
                                                    .transaction_id = text_of(transaction_id),
                                                    .amount = amount});
}

static void order_is_paid_when_its_parts_reach_its_amount(void **state)
{
    struct shop *shop = *state;

    pay_in_three(shop);
    assert_order_shows(shop, "a", "history.*.state", "pending pending pending paid");
    assert_order_shows(shop, "a", "history.*.amount", "- 30 20 -");
    assert_order_shows(shop, "a", "amount_paid", "100");
    assert_shows(shop, last_event(shop, EVENT_ORDER_PART_PAID)->subject, "amount_paid", "50");
    assert_int_equal(count_events(shop, EVENT_ORDER_PART_PAID), 2);
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/1");
}

static void money_that_does_not_fit_what_is_due_is_refunded_whole(void **state)
{
    struct shop *shop = *state;
    struct payment_report foreign = pay_of("a", "foreign", 10);

    pay_deposit(shop, LATE_PAYMENT_REFUND);
    foreign.is_part = true;
    foreign.currency = TEXT("JPY");
    assert_refunded(ask_part(shop, "a", "over", 71), REFUND_AMOUNT_MISMATCH);
    assert_refunded(ask_pay(shop, "a", "whole", PRICE), REFUND_AMOUNT_MISMATCH);
    assert_refunded(ask_pay(shop, "a", "short", 69), REFUND_AMOUNT_MISMATCH);
    assert_refunded(ask_report(shop, foreign), REFUND_AMOUNT_MISMATCH);
    assert_order_shows(shop, "a", "refunds.*.amount", "71 100 69 10");
    assert_order_shows(shop, "a", "refunds.*.currency", "CNY CNY CNY JPY");
    assert_order_shows(shop, "a", "amount_paid", "30");
}

static void payment_without_an_amount_is_of_the_rest(void **state)
{
    struct shop *shop = *state;

    pay_deposit(shop, LATE_PAYMENT_REFUND);
    assert_outcome(ask_pay(shop, "a", "card", ABSENT), OK);
    assert_order_shows(shop, "a", "payments.*.amount", "30 70");
    assert_order_shows(shop, "a", "state", "paid");
}

static void repeated_part_counts_once(void **state)
{
    struct shop *shop = *state;

    pay_deposit(shop, LATE_PAYMENT_REFUND);
    assert_no_change(ask_part(shop, "a", "gift", 30), OK);
    assert_no_change(ask_part(shop, "a", "gift", 31), ID_CONFLICT);
}

static void part_needs_an_amount_and_an_order_that_has_one(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_order(shop, order_of(shop, "a", NULL, 0)), CREATED);
    assert_invalid(ask_part(shop, "a", "t", ABSENT), "amount");
    assert_no_change(ask_part(shop, "a", "t", 30), AMOUNT_REQUIRED);
}

static void order_that_lapses_owes_exactly_its_parts(void **state)
{
    struct shop *shop = *state;

    pay_deposit(shop, LATE_PAYMENT_REFUND);
    assert_outcome(ask_part(shop, "a", "points", 20), OK);
    shop_pass(shop, HOLD_MS);
    const struct record *expired = last_event(shop, EVENT_ORDER_EXPIRED)->subject;
    assert_shows(shop, expired, "refunds.*.amount", "30 20");
    assert_shows(shop, expired, "refunds.*.reason", "lapsed lapsed");
    assert_shows(shop, expired, "amount_paid", "0");
    assert_no_change(ask_part(shop, "a", "gift", 30), REFUND_DUE);
    assert_int_equal(shop_head(shop).totals.refunds_due, 2);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/0");
}

static void cancelling_refunds_the_parts_once(void **state)
{
    struct shop *shop = *state;

    pay_deposit(shop, LATE_PAYMENT_REFUND);
    ask_cancel(shop, "a");
    assert_outcome(ask_cancel(shop, "a"), OK);
    shop_pass(shop, HOLD_MS);
    assert_order_shows(shop, "a", "refunds.*.transaction_id", "gift");
}

static void only_the_whole_amount_revives_an_order_whose_parts_went_back(void **state)
{
    struct shop *shop = *state;
    struct payment_report rest = pay_of("a", "rest", ABSENT);

    pay_deposit(shop, LATE_PAYMENT_RESERVE);
    rest.paid_at_ms = shop->now_ms;
    shop_pass(shop, HOLD_MS);
    assert_refunded(ask_report(shop, rest), REFUND_LATE);
    assert_refunded(ask_part(shop, "a", "part", 50), REFUND_LATE);
    assert_outcome(ask_pay(shop, "a", "whole", PRICE), OK);
    assert_order_shows(shop, "a", "refunds.*.amount", "30 70 50");
    assert_order_shows(shop, "a", "amount_refundable", "100");
}

static void order_full_of_parts_takes_only_the_last_or_refunds_them_all(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 4));
    ask_order(shop, order_of(shop, "a", "tea", 2));
    ask_order(shop, order_of(shop, "b", "tea", 2));
    for (int i = 0; i < ORDER_PAYMENTS_MAX; i++) {
        ask_part(shop, "a", shop_id(shop, "a", i), 1);
        ask_part(shop, "b", shop_id(shop, "b", i), 1);
    }
    shop_run(shop);
    assert_no_change(ask_part(shop, "a", "more", 1), ORDER_FULL);
    assert_outcome(ask_part(shop, "a", "last", PRICE), OK);
    shop_pass(shop, HOLD_MS);
    assert_int_equal(shop_head(shop).totals.refunds_due, ORDER_PAYMENTS_MAX);
    assert_outcome(refund(shop, "all", 2 * PRICE, NULL), OK);
    assert_int_equal(read_order(shop, "a")->refunds.count, ORDER_PAYMENTS_MAX + 1);
}

/* Refunds of an order that was paid in parts */

static void refund_is_split_over_the_parts_latest_first(void **state)
{
    struct shop *shop = *state;

    pay_in_three(shop);
    assert_outcome(refund(shop, "r1", 60, NULL), OK);
    assert_no_change(refund(shop, "r1", 60, NULL), OK);
    assert_no_change(refund(shop, "r2", 41, NULL), REFUND_TOO_LARGE);
    assert_outcome(refund(shop, "r2", 40, NULL), OK);
    assert_order_shows(shop, "a", "refunds.*.transaction_id", "card points points gift");
    assert_order_shows(shop, "a", "refunds.*.amount", "50 10 10 30");
    assert_order_shows(shop, "a", "refunds.*.part_of", "null r1 null r2");
    assert_order_shows(shop, "a", "amount_refundable", "0");
}

static void refund_of_one_part_takes_no_more_than_that_paid(void **state)
{
    struct shop *shop = *state;

    pay_in_three(shop);
    assert_refunded(ask_pay(shop, "a", "second", PRICE), REFUND_SECOND_PAYMENT);
    assert_invalid(refund(shop, "r", 1, "second"), "transaction_id");
    assert_invalid(refund(shop, "r", 1, "unknown"), "transaction_id");
    assert_no_change(refund(shop, "r", 21, "points"), REFUND_TOO_LARGE);
    assert_outcome(refund(shop, "r", 20, "points"), OK);
    assert_outcome(refund(shop, "rest", 80, NULL), OK);
    assert_order_shows(shop, "a", "refunds.*.transaction_id", "second points card gift");
}

static void share_that_is_written_off_is_refundable_from_its_own_part(void **state)
{
    struct shop *shop = *state;

    pay_in_three(shop);
    refund(shop, "r1", PRICE, NULL);
    ask_resolve(shop, read_order(shop, "a")->refunds.at[1].id, REFUND_WRITTEN_OFF);
    assert_order_shows(shop, "a", "amount_refundable", "20");
    assert_outcome(refund(shop, "r2", 20, NULL), OK);
    assert_text_equal(read_refund(shop, "r2")->transaction_id, TEXT("points"));
}

static void split_refund_restocks_once(void **state)
{
    struct shop *shop = *state;
    struct refund_request request = {.order_id = TEXT("a"), .id = TEXT("r"), .amount = PRICE};

    pay_in_three(shop);
    add_line(shop, &request.restock, "tea", 1);
    assert_outcome(ask_refund(shop, request), OK);
    assert_order_shows(shop, "a", "refunds.*.restock.*.quantity", "1");
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/1");
}

static void free_order_is_restocked_without_money(void **state)
{
    struct shop *shop = *state;
    struct refund_request request = {.order_id = TEXT("a"), .id = TEXT("r")};

    ask_stock(shop, priced_stock_of("tea", 0, NULL));
    assert_outcome(ask_order(shop, order_of(shop, "a", "tea", 1)), CREATED);
    assert_no_change(refund(shop, "r", 1, NULL), REFUND_TOO_LARGE);
    add_line(shop, &request.restock, "tea", 1);
    assert_outcome(ask_refund(shop, request), OK);
    assert_shows(shop, read_refund(shop, "r"), "state", "succeeded");
    assert_string_equal(read_figures(shop, "tea"), "10/0/0/1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(order_is_paid_when_its_parts_reach_its_amount),
        VERIFIED_TEST(money_that_does_not_fit_what_is_due_is_refunded_whole),
        VERIFIED_TEST(payment_without_an_amount_is_of_the_rest),
        VERIFIED_TEST(repeated_part_counts_once),
        VERIFIED_TEST(part_needs_an_amount_and_an_order_that_has_one),
        VERIFIED_TEST(order_that_lapses_owes_exactly_its_parts),
        VERIFIED_TEST(cancelling_refunds_the_parts_once),
        VERIFIED_TEST(only_the_whole_amount_revives_an_order_whose_parts_went_back),
        VERIFIED_TEST(order_full_of_parts_takes_only_the_last_or_refunds_them_all),
        VERIFIED_TEST(refund_is_split_over_the_parts_latest_first),
        VERIFIED_TEST(refund_of_one_part_takes_no_more_than_that_paid),
        VERIFIED_TEST(share_that_is_written_off_is_refundable_from_its_own_part),
        VERIFIED_TEST(split_refund_restocks_once),
        VERIFIED_TEST(free_order_is_restocked_without_money),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
