#include "core/txn/limits.h"
#include "support/request.h"

static void crowd_gets_exactly_the_stock(void **state)
{
    struct shop *shop = *state;
    struct request *orders[120];

    ask_stock(shop, stock_of("tea", 4));
    for (int i = 0; i < 120; i++) {
        orders[i] = ask_order(shop, order_of(shop, shop_id(shop, "o", i), "tea", 1));
    }
    for (int i = 0; i < 120; i++) {
        assert_int_equal(outcome_of(orders[i]), i < 4 ? OUTCOME_CREATED : OUTCOME_ALL_HELD);
    }
    assert_string_equal(read_figures(shop, "tea"), "0/4/0/0");
}

static void two_lines_of_one_sku_count_together(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", "tea", 2);

    ask_stock(shop, stock_of("tea", 3));
    add_line(shop, &cart.order.lines, "tea", 2);
    assert_outcome(ask_order(shop, cart), SOLD_OUT);
    assert_string_equal(read_figures(shop, "tea"), "3/0/0/0");
}

static void cart_that_fails_never_blocks_one_that_fits(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", "tea", 1);

    ask_stock(shop, stock_of("tea", 1));
    ask_stock(shop, stock_of("cup", 0));
    add_line(shop, &cart.order.lines, "cup", 1);
    struct request *failing = ask_order(shop, cart);
    assert_outcome(ask_order(shop, order_of(shop, "b", "tea", 1)), CREATED);
    assert_outcome(failing, SOLD_OUT);
    assert_text_equal(failing->verdict.sku, TEXT("cup"));
    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
}

static void buyer_of_the_last_unit_can_repeat_the_request(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "a", "tea", 1);

    ask_stock(shop, stock_of("tea", 1));
    assert_outcome(ask_order(shop, place), CREATED);
    shop_pass(shop, MINUTE_MS);
    assert_outcome(ask_order(shop, place), OK);
    assert_int_equal(read_order(shop, "a")->expires_at_ms, SHOP_OPENS_AT_MS + HOLD_MS);
    place.order.fingerprint++;
    assert_outcome(ask_order(shop, place), ID_CONFLICT);
}

static void two_cancels_and_the_deadline_return_the_stock_once(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 2));
    ask_order(shop, order_of(shop, "early", "tea", 1));
    ask_order(shop, order_of(shop, "late", "tea", 1));
    assert_outcome(ask_cancel(shop, "early"), OK);
    assert_outcome(ask_cancel(shop, "early"), OK);
    shop_advance(shop, HOLD_MS);
    assert_outcome(ask_cancel(shop, "late"), OK);
    assert_string_equal(read_figures(shop, "tea"), "2/0/0/0");
    assert_int_equal(count_events(shop, EVENT_ORDER_CANCELLED), 1);
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 1);
}

static void unit_can_be_bought_at_the_very_deadline(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 1));
    assert_outcome(ask_order(shop, order_of(shop, "a", "tea", 1)), CREATED);
    shop_advance(shop, HOLD_MS - 1);
    assert_outcome(ask_order(shop, order_of(shop, "b", "tea", 1)), ALL_HELD);
    shop_advance(shop, 1);
    assert_outcome(ask_order(shop, order_of(shop, "b", "tea", 1)), CREATED);
}

static void deadline_in_the_past_expires_at_once(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "a", "tea", 1);

    shop->sweep_held = true;
    ask_stock(shop, stock_of("tea", 1));
    place.expires_in_ms = ABSENT;
    place.order.expires_at_ms = 0;
    assert_outcome(ask_order(shop, place), CREATED);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/0");
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 1);
}

static void extending_moves_the_deadline_only_later(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    assert_outcome(ask_extend(shop, "a", shop->now_ms + HOUR_MS), OK);
    assert_outcome(ask_extend(shop, "a", shop->now_ms + MINUTE_MS), OK);
    shop_pass(shop, HOUR_MS - 1);
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 0);
    shop->sweep_held = true;
    shop_advance(shop, 1);
    assert_outcome(ask_extend(shop, "a", shop->now_ms + HOUR_MS), NOT_PENDING);
}

static void amount_that_would_overflow_is_refused(void **state)
{
    struct shop *shop = *state;
    struct stock_put gold = stock_of("gold", QUANTITY_MAX);

    gold.price = AMOUNT_MAX;
    ask_stock(shop, gold);
    assert_outcome(ask_order(shop, order_of(shop, "a", "gold", QUANTITY_MAX)), INVALID_REQUEST);
    assert_outcome(ask_order(shop, order_of(shop, "a", "gold", 1)), CREATED);
    assert_int_equal(read_order(shop, "a")->amount, AMOUNT_MAX);
}

static void odd_ids_are_kept_exactly(void **state)
{
    static const char *const ids[] = {"9223372036854775807", "a/b", "{a}", " a ", "a", "A", "订单"};
    struct shop *shop = *state;

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct order_input place = order_of(shop, ids[i], ids[i], 1);
        place.order.buyer = place.order.record.id;
        ask_stock(shop, stock_of(ids[i], 1));
        assert_outcome(ask_order(shop, place), CREATED);
    }
    shop_restart(shop);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        assert_text_equal(read_order(shop, ids[i])->buyer, text_of(ids[i]));
        assert_string_equal(read_figures(shop, ids[i]), "0/1/0/0");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(crowd_gets_exactly_the_stock),
        SHOP_TEST(two_lines_of_one_sku_count_together),
        SHOP_TEST(cart_that_fails_never_blocks_one_that_fits),
        SHOP_TEST(buyer_of_the_last_unit_can_repeat_the_request),
        SHOP_TEST(two_cancels_and_the_deadline_return_the_stock_once),
        SHOP_TEST(unit_can_be_bought_at_the_very_deadline),
        SHOP_TEST(deadline_in_the_past_expires_at_once),
        SHOP_TEST(extending_moves_the_deadline_only_later),
        SHOP_TEST(amount_that_would_overflow_is_refused),
        SHOP_TEST(odd_ids_are_kept_exactly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
