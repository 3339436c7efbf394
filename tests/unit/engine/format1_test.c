#include "engine/format1.h"

#include "admin/dump.h"
#include "engine/index_build.h"
#include "support/request.h"

/* The state that a failed refund of format 1 is read in. Every other field is zero or absent. */
static enum refund_state state_of_old_refund(struct shop *shop, enum refund_reason reason,
                                             bool unseen)
{
    char bytes[32] = {2 /* Version 1, as a zigzag varint. */, REFUND_FAILED, (char)reason};
    struct refund *refund = record_new(&shop->arena, &refund_kind, TEXT("r"));
    struct error error;

    bytes[sizeof bytes - 1] = (char)unseen;
    assert_true(
        format_read((struct text){bytes, sizeof bytes}, &refund->record, &shop->arena, &error));
    return refund->state;
}

static void refund_whose_amount_format_1_freed_is_written_off(void **state)
{
    assert_int_equal(state_of_old_refund(*state, REFUND_REQUESTED, false), REFUND_WRITTEN_OFF);
    assert_int_equal(state_of_old_refund(*state, REFUND_REQUESTED, true), REFUND_FAILED);
    assert_int_equal(state_of_old_refund(*state, REFUND_LATE, false), REFUND_FAILED);
}

/* A shop whose store is the sample that the first release wrote, at the time that it was made. */
static struct shop *old_shop(void)
{
    struct shop *shop = shop_new();
    FILE *sample = fopen(SAMPLES_FOLDER "/format-1.backup", "re");
    struct error error;
    struct batch batch;

    assert_true(dump_read(sample, &shop->store->store, &error));
    fclose(sample);
    shop_begin(shop, &batch);
    shop->now_ms =
        ((const struct order *)shop_stored(&batch, &order_kind, "traded"))->touched_at_ms;
    batch_end(&batch);
    shop_restart(shop);
    return shop;
}

/* Its first batch converts the head and builds the new indexes. Each deadline converts a record,
 * and then retention deletes them in either format. */
static void run_its_course(struct shop *shop)
{
    static const int64_t waits_ms[] = {0, HOUR_MS, 3 * DAY_MS, 31 * DAY_MS};

    for (size_t i = 0; i < COUNT_OF(waits_ms); i++) {
        int64_t trips = shop->store->trips;
        shop_pass(shop, waits_ms[i]);
        if (trips < shop->store->failing_trip && shop->store->failing_trip <= shop->store->trips) {
            shop->store->failing_trip = 0;
            shop_restart(shop);
            shop_run(shop);
        }
        if (shop->store->failing_trip == 0) {
            assert_true(shop_verifies(shop));
        }
    }
    shop->store->failing_trip = 0;
    shop_pass(shop, 2 * HOUR_MS); /* A restart pauses pruning. */
}

static void conversion_ends_alike_after_a_crash_at_any_step(void **state)
{
    struct shop *whole = old_shop();
    int64_t trips = -whole->store->trips;

    (void)state;
    run_its_course(whole);
    trips += whole->store->trips;
    struct head expected = shop_head(whole);
    assert_null(index_build_next(&expected));
    assert_int_equal(expected.totals.orders_pending + expected.totals.orders_queued, 0);

    for (int64_t step = 2; step < 2 * trips; step++) {
        struct shop *shop = old_shop();
        shop->store->failing_trip = shop->store->trips + step / 2;
        shop->store->failed_commit_applies = step % 2;
        run_its_course(shop);
        struct head head = shop_head(shop);
        assert_memory_equal(&head.totals, &expected.totals, sizeof head.totals);
        assert_int_equal(head.indexes_built, expected.indexes_built);
        assert_string_equal(read_figures(shop, "tea"), read_figures(whole, "tea"));
        assert_true(shop_verifies(shop));
        shop_free(shop);
    }
    shop_free(whole);
}

static void old_orders_and_payments_are_listed_by_time_once_indexed(void **state)
{
    struct shop *shop = old_shop();
    struct listing_query of_sandbox = query_of(1);

    (void)state;
    of_sandbox.provider = TEXT("sandbox");
    assert_outcome(ask_list(shop, listing_of_payments, of_sandbox), INDEX_BUILDING);
    shop_run(shop);
    assert_string_equal(read_ids(shop, listing_of_orders, query_between(0, ABSENT, 5)),
                        "traded trading failed outlasting queued also-held held won paid late "
                        "cancelled closing pending");
    assert_order_shows(shop, "traded", "payments.0.transaction_id",
                       read_ids(shop, listing_of_payments, of_sandbox));
    int64_t held_at_ms = order_created_at_ms(read_order(shop, "held"));
    assert_string_equal(read_ids(shop, listing_of_payments, query_between(ABSENT, held_at_ms, 1)),
                        "txn-won txn-paid txn-late");
    assert_true(shop_verifies(shop));
    shop_free(shop);
}

static void old_refunds_have_the_history_that_their_times_imply(void **state)
{
    struct shop *shop = old_shop();

    (void)state;
    shop->sweep_held = true;
    assert_order_shows(shop, "paid", "refunds.0.history.*.state", "due succeeded");
    assert_order_shows(shop, "paid", "refunds.0.history.1.note", "Cash");
    assert_order_shows(shop, "late", "refunds.0.history.*.state", "due");
    assert_order_shows(shop, "traded", "refunds.0.history.*.state", "processing");
    shop_free(shop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(refund_whose_amount_format_1_freed_is_written_off),
        cmocka_unit_test(conversion_ends_alike_after_a_crash_at_any_step),
        cmocka_unit_test(old_orders_and_payments_are_listed_by_time_once_indexed),
        cmocka_unit_test(old_refunds_have_the_history_that_their_times_imply),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
