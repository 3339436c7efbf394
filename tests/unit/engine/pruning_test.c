#include "support/request.h"

static void id_is_remembered_for_the_whole_retention(void **state)
{
    struct shop *shop = *state;

    shop_advance(shop, 1);
    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    shop_pass(shop, SHOP_RETENTION_MS - 1);
    assert_outcome(ask_task(shop, task_of("a", 0)), OK);
    shop_pass(shop, SECOND_MS);
    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
}

static void store_follows_the_live_set(void **state)
{
    struct shop *shop = *state;
    size_t steady_bytes = 0;

    shop->retention = (struct retention){10 * MINUTE_MS, 10 * MINUTE_MS};
    shop_restart(shop);
    ask_task(shop, task_of("long", 15 * DAY_MS));
    for (int minute = 0; minute < 300; minute++) {
        for (int i = 0; i < 20; i++) {
            ask_task(shop, task_of(shop_id(shop, "t", 10000 + minute * 20 + i), SECOND_MS));
        }
        shop_pass(shop, MINUTE_MS);
        steady_bytes = minute < 30 ? shop->store->bytes : steady_bytes;
        assert_in_range(shop->store->bytes, 0, steady_bytes + steady_bytes / 10);
    }
    assert_int_equal(read_task(shop, "long")->state, TASK_SCHEDULED);
}

static void only_the_head_and_the_stock_outlast_retention(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 200));
    ask_adjust(shop, "tea", "delivery", 1);
    ask_sale_put(shop, sale_put_of(shop, "tea", 100));
    for (int i = 0; i < 200; i++) {
        const char *id = shop_id(shop, "o", i);
        struct order_input place = sale_order_of(shop, id, id, "tea", 1);
        place.queue = true;
        ask_order(shop, place);
        ask_task(shop, task_of(id, HOUR_MS));
    }
    ask_pay(shop, "o0", "t", ABSENT);
    ask_refund(shop, (struct refund_request){.order_id = TEXT("o0"), .id = TEXT("r"), .amount = 1});
    assert_outcome(ask_resolve(shop, TEXT("r"), REFUND_SUCCEEDED), OK);

    shop_pass(shop, DAY_MS);
    shop_pass(shop, SHOP_PAID_RETENTION_MS);
    assert_int_equal(shop->store->rows, 2);
    assert_string_equal(read_figures(shop, "tea"), "200/0/0/1");
    shop_advance(shop, SHOP_RETENTION_MS);
    assert_int_equal(shop_run(shop), 0);
}

static void sale_is_pruned_though_a_clock_set_back_prunes_its_last_order_first(void **state)
{
    struct shop *shop = *state;

    shop->retention.paid_ms = SHOP_RETENTION_MS;
    shop_restart(shop);
    ask_stock(shop, stock_of("tea", 1));
    ask_sale_put(shop, sale_put_of(shop, "tea", 1));
    ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 1));
    ask_pay(shop, "a", "t", ABSENT);
    ask_refund(shop, (struct refund_request){.order_id = TEXT("a"), .id = TEXT("r"), .amount = 1});
    assert_outcome(ask_end(shop, "sale"), OK);
    shop_pass(shop, SHOP_RETENTION_MS + SECOND_MS); /* The refund keeps both. */

    shop_step_clock(shop, -2 * SHOP_RETENTION_MS);
    assert_outcome(ask_resolve(shop, TEXT("r"), REFUND_SUCCEEDED), OK);
    shop_pass(shop, SHOP_RETENTION_MS + SECOND_MS);
    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
    assert_outcome(ask_read(shop, &sale_kind, "sale"), OK);
    shop_pass(shop, SHOP_RETENTION_MS);
    assert_outcome(ask_read(shop, &sale_kind, "sale"), NOT_FOUND);
}

static void clock_step_pauses_pruning_for_as_long_as_the_step(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    shop_pass(shop, SHOP_RETENTION_MS - 2 * MINUTE_MS);
    shop_step_clock(shop, HOUR_MS);
    shop_pass(shop, HOUR_MS - 1);
    assert_outcome(ask_read(shop, &task_kind, "a"), OK);
    assert_int_equal(count_events(shop, EVENT_TASK_DUE), 1);
    shop_pass(shop, 1);
    assert_int_equal(shop->store->rows, 1);
}

static void clock_that_is_briefly_years_ahead_prunes_nothing(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    shop_step_clock(shop, 1000 * DAY_MS);
    assert_outcome(ask_read(shop, &task_kind, "a"), OK);
    shop->now_ms -= 1000 * DAY_MS;
    shop_pass(shop, DAY_MS);
    assert_outcome(ask_read(shop, &task_kind, "a"), OK);
}

static void clock_that_stays_years_ahead_leaves_a_paid_order_its_time(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    assert_outcome(ask_pay(shop, "a", "t", ABSENT), OK);
    shop_step_clock(shop, 1000 * DAY_MS);
    shop_pass(shop, SHOP_PAID_RETENTION_MS - 1);
    assert_outcome(ask_read(shop, &order_kind, "a"), OK);
    shop_pass(shop, 1);
    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
}

static void events_stamped_a_year_ahead_do_not_keep_the_log(void **state)
{
    struct shop *shop = *state;

    shop_step_clock(shop, 365 * DAY_MS);
    for (int i = 0; i < 20; i++) {
        assert_outcome(ask_task(shop, task_of(shop_id(shop, "t", i), 0)), CREATED);
    }
    shop_step_clock(shop, -365 * DAY_MS);
    assert_outcome(ask_task(shop, task_of("after", 0)), CREATED);
    shop_pass(shop, SHOP_RETENTION_MS - 1);
    assert_int_equal(count_events(shop, EVENT_TASK_DUE), 21);
    shop_pass(shop, SECOND_MS);
    assert_int_equal(count_events(shop, EVENT_TASK_DUE), 0);
}

static void pruning_waits_an_hour_after_a_start(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    shop->now_ms += 1000 * DAY_MS; /* While it is down, so that it sees no step. */
    shop_restart(shop);
    shop_pass(shop, HOUR_MS - 1);
    assert_outcome(ask_read(shop, &task_kind, "a"), OK);
    shop_pass(shop, 1);
    assert_int_equal(shop->store->rows, 1);
}

static void pruning_waits_no_longer_than_retention_after_a_start(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    shop_advance(shop, DAY_MS);
    shop->retention.ms = MINUTE_MS;
    shop_restart(shop);
    shop_pass(shop, MINUTE_MS - 1);
    assert_outcome(ask_read(shop, &task_kind, "a"), OK);
    shop_pass(shop, 1);
    assert_int_equal(shop->store->rows, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(id_is_remembered_for_the_whole_retention),
        SHOP_TEST(store_follows_the_live_set),
        SHOP_TEST(only_the_head_and_the_stock_outlast_retention),
        SHOP_TEST(sale_is_pruned_though_a_clock_set_back_prunes_its_last_order_first),
        SHOP_TEST(clock_step_pauses_pruning_for_as_long_as_the_step),
        SHOP_TEST(clock_that_is_briefly_years_ahead_prunes_nothing),
        SHOP_TEST(clock_that_stays_years_ahead_leaves_a_paid_order_its_time),
        SHOP_TEST(events_stamped_a_year_ahead_do_not_keep_the_log),
        SHOP_TEST(pruning_waits_an_hour_after_a_start),
        SHOP_TEST(pruning_waits_no_longer_than_retention_after_a_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
