#include "core/order/queue.h"

#include "core/order/restore.h"
#include "core/txn/sequence.h"
#include "support/request.h"

#define LONG_QUEUE (QUEUE_STEPS_MAX + 500)

static struct request *join(struct shop *shop, const char *id, int64_t quantity)
{
    return ask_order(shop, queued_order_of(shop, id, "tea", quantity));
}

static struct sale_put sale_put_of_tea(struct shop *shop, int64_t quantity)
{
    struct sale_put put = sale_put_of(shop, "tea", quantity);

    put.limit_per_buyer = LONG_QUEUE;
    return put;
}

/* The order "holder" has all of a sale's `units`, and q0, q1... wait for one each. */
static void line_up(struct shop *shop, int64_t units, int waiting)
{
    ask_stock(shop, stock_of("tea", 2 * LONG_QUEUE));
    ask_sale_put(shop, sale_put_of_tea(shop, units));
    join(shop, "holder", units);
    for (int i = 0; i < waiting; i++) {
        join(shop, shop_id(shop, "q", i), 1);
    }
    shop_run(shop);
    assert_int_equal(shop_head(shop).totals.orders_queued, waiting);
}

static void lapsed_unit_goes_to_the_next_in_line_in_the_same_commit(void **state)
{
    struct shop *shop = *state;

    line_up(shop, 1, 3);
    assert_int_equal(read_order(shop, "q2")->position, 3);
    int64_t commits = shop->store->commits;
    shop_advance(shop, HOLD_MS);
    assert_outcome(ask_order(shop, sale_order_of(shop, "new", "new", "tea", 1)), ALL_HELD);
    assert_int_equal(read_order(shop, "q0")->expires_at_ms, shop->now_ms + HOLD_MS);
    assert_int_equal(read_order(shop, "q2")->position, 2);
    assert_int_equal(shop->store->commits, commits + 1);
}

static void small_order_never_overtakes_a_large_one(void **state)
{
    struct shop *shop = *state;

    line_up(shop, 1, 0);
    ask_sale_put(shop, sale_put_of_tea(shop, 2));
    assert_outcome(join(shop, "large", 2), ACCEPTED);
    assert_outcome(join(shop, "small", 1), ACCEPTED);
    ask_cancel(shop, "large");
    assert_int_equal(read_order(shop, "small")->state, ORDER_PENDING);
}

static void pause_stops_the_line_until_the_sale_resumes(void **state)
{
    struct shop *shop = *state;

    line_up(shop, 1, 1);
    ask_pause(shop, "sale", true);
    ask_cancel(shop, "holder");
    assert_int_equal(read_order(shop, "q0")->state, ORDER_QUEUED);
    ask_pause(shop, "sale", false);
    assert_int_equal(read_order(shop, "q0")->state, ORDER_PENDING);
}

static void full_queue_refuses_until_someone_leaves(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of_tea(shop, 1);

    line_up(shop, 1, 2);
    put.queue_limit = 2;
    put.fingerprint++;
    ask_sale_put(shop, put);
    assert_outcome(join(shop, "new", 1), QUEUE_FULL);
    ask_cancel(shop, "q1");
    assert_outcome(join(shop, "new", 1), ACCEPTED);
}

static void all_who_wait_learn_at_once_that_the_last_unit_is_paid(void **state)
{
    struct shop *shop = *state;
    struct request *polls[500];

    line_up(shop, 1, 500);
    for (int i = 0; i < 500; i++) {
        polls[i] = ask_order_change(shop, shop_id(shop, "q", i), ORDER_QUEUED, MINUTE_MS);
    }
    shop_run(shop);
    assert_outcome(ask_pay(shop, "holder", "t", ABSENT), OK);
    for (int i = 0; i < 500; i++) {
        assert_true(is_answered(polls[i]));
        const struct order *order = (const struct order *)polls[i]->verdict.record;
        assert_int_equal(order->state, ORDER_FAILED);
        assert_int_equal(order->history.at[1].cause, CAUSE_SOLD_OUT);
    }
}

static void long_queue_fails_in_slices_across_a_restart(void **state)
{
    struct shop *shop = *state;

    line_up(shop, 1, LONG_QUEUE);
    assert_outcome(ask_end(shop, "sale"), OK);
    assert_in_range(shop_head(shop).totals.orders_queued, 1, LONG_QUEUE - 1);

    shop->sweep_held = true;
    const struct order *last = read_order(shop, shop_id(shop, "q", LONG_QUEUE - 1));
    assert_int_equal(order_last_step(last)->cause, CAUSE_SALE_ENDED);

    shop->sweep_held = false;
    shop_restart(shop);
    assert_int_equal(count_events(shop, EVENT_ORDER_FAILED), LONG_QUEUE);
    assert_int_equal(shop_head(shop).totals.orders_queued, 0);
}

static void long_queue_is_admitted_in_slices_ahead_of_newcomers(void **state)
{
    struct shop *shop = *state;

    line_up(shop, LONG_QUEUE, LONG_QUEUE);
    ask_cancel(shop, "holder");
    assert_outcome(join(shop, "new", 1), ACCEPTED);
    assert_in_range(shop_head(shop).totals.orders_queued, 2, LONG_QUEUE);
    shop_run(shop);
    assert_int_equal(shop_head(shop).totals.orders_pending, LONG_QUEUE);
    assert_int_equal(read_order(shop, "new")->state, ORDER_QUEUED);
    assert_int_equal(read_order(shop, "new")->position, 1);
}

static void line_moves_past_a_long_run_of_cancelled_tickets(void **state)
{
    struct shop *shop = *state;

    line_up(shop, 1, LONG_QUEUE);
    for (int i = LONG_QUEUE - 2; i >= 0; i--) {
        ask_cancel(shop, shop_id(shop, "q", i));
    }
    ask_cancel(shop, "holder");
    shop_run(shop);
    assert_int_equal(shop_head(shop).totals.orders_queued, 0);
    assert_int_equal(read_order(shop, shop_id(shop, "q", LONG_QUEUE - 1))->state, ORDER_PENDING);
}

/* Of 20 payments that follow a large order's leaving, how many read through the queue. */
static int count_walks(struct shop *shop, int64_t quantity_waiting)
{
    int walks = 0;

    ask_stock(shop, stock_of("tea", 50));
    ask_sale_put(shop, sale_put_of_tea(shop, 50));
    for (int i = 0; i < 1050; i++) {
        join(shop, shop_id(shop, "q", i), i < 50 ? 1 : quantity_waiting);
    }
    assert_outcome(join(shop, "large", 50), ACCEPTED);
    assert_outcome(ask_cancel(shop, "large"), OK);
    for (int i = 0; i < 20; i++) {
        int64_t trips = shop->store->trips;
        const char *id = shop_id(shop, "q", i);
        assert_outcome(ask_pay(shop, id, id, ABSENT), OK);
        walks += shop->store->trips - trips > 1000 / PAGE_ENTRIES;
    }
    assert_int_equal(shop_head(shop).totals.orders_queued, 1000);
    return walks;
}

static void payments_do_not_walk_a_queue_of_single_units(void **state)
{
    assert_int_equal(count_walks(*state, 1), 0);
}

static void any_other_queue_is_walked_once_for_all_payments(void **state)
{
    assert_int_equal(count_walks(*state, 2), 1);
}

static void payment_for_an_order_that_a_restore_has_queued_again_is_not_refunded(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    line_up(shop, 1, 1);
    shop_begin(shop, &batch);
    batch.head_changed = restore_begin_grace(&batch.txn.totals);
    assert_true(batch_commit(&batch));
    batch_end(&batch);

    assert_outcome(ask_pay(shop, "q0", "t", ABSENT), NOT_PENDING);
    assert_outcome(ask_cancel(shop, "holder"), OK);
    assert_outcome(ask_pay(shop, "q0", "t", ABSENT), OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(lapsed_unit_goes_to_the_next_in_line_in_the_same_commit),
        SHOP_TEST(small_order_never_overtakes_a_large_one),
        SHOP_TEST(pause_stops_the_line_until_the_sale_resumes),
        SHOP_TEST(full_queue_refuses_until_someone_leaves),
        SHOP_TEST(all_who_wait_learn_at_once_that_the_last_unit_is_paid),
        SHOP_TEST(long_queue_fails_in_slices_across_a_restart),
        SHOP_TEST(long_queue_is_admitted_in_slices_ahead_of_newcomers),
        SHOP_TEST(line_moves_past_a_long_run_of_cancelled_tickets),
        SHOP_TEST(payments_do_not_walk_a_queue_of_single_units),
        SHOP_TEST(any_other_queue_is_walked_once_for_all_payments),
        SHOP_TEST(payment_for_an_order_that_a_restore_has_queued_again_is_not_refunded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
