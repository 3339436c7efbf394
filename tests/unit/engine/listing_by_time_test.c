#include "core/order/order_index.h"
#include "support/request.h"

#define RETENTION_MS HOUR_MS

/* Orders "o<first>" and on, in one batch. They stay pending for a year. */
static void place_run(struct shop *shop, int64_t first, int64_t count)
{
    for (int64_t i = first; i < first + count; i++) {
        struct order_input place = order_of(shop, shop_id(shop, "o", i), NULL, 0);
        place.expires_in_ms = 365 * DAY_MS;
        ask_order(shop, place);
    }
    shop_run(shop);
}

static const char *orders_between(struct shop *shop, int64_t from_ms, int64_t to_ms, int64_t limit)
{
    return read_ids(shop, listing_of_orders, query_between(from_ms, to_ms, limit));
}

/* With no clock set back, the list by time is the list by number. */
static void assert_lists_agree(struct shop *shop, int64_t limit)
{
    assert_string_equal(orders_between(shop, 0, ABSENT, limit),
                        orders_between(shop, ABSENT, ABSENT, 1000));
}

static size_t count_runs(struct shop *shop)
{
    struct batch batch;

    shop_begin(shop, &batch);
    size_t count = shop_entries(&batch, &orders_by_time).count;
    batch_end(&batch);
    return count;
}

static void shorten_retention(struct shop *shop)
{
    shop->retention = (struct retention){RETENTION_MS, RETENTION_MS};
    shop_restart(shop);
}

static void prune(struct shop *shop, const char *id)
{
    assert_outcome(ask_cancel(shop, id), OK);
    shop_pass(shop, RETENTION_MS + SECOND_MS);
    assert_false(shop_has(shop, &order_kind, id));
}

/* Orders */

static void range_of_orders_includes_its_start_and_not_its_end(void **state)
{
    struct shop *shop = *state;
    int64_t second_ms = shop->now_ms + 1;

    for (int64_t first = 0; first < 6; first += 2) {
        place_run(shop, first, 2);
        shop_advance(shop, 1);
    }
    assert_string_equal(orders_between(shop, second_ms, second_ms + 1, 10), "o3 o2");
    assert_string_equal(orders_between(shop, ABSENT, second_ms, 10), "o1 o0");
    assert_string_equal(orders_between(shop, second_ms + 1, ABSENT, 10), "o5 o4");
    assert_string_equal(orders_between(shop, second_ms, second_ms, 10), "");
}

static void orders_of_a_batch_share_an_entry_for_each_page_that_they_are_in(void **state)
{
    struct shop *shop = *state;

    place_run(shop, 0, PAGE_ENTRIES - 1);
    assert_int_equal(count_runs(shop), 1);
    place_run(shop, PAGE_ENTRIES - 1, PAGE_ENTRIES + 2);
    assert_int_equal(count_runs(shop), 4);
    assert_lists_agree(shop, 1000);
}

static void every_limit_gives_each_order_once(void **state)
{
    struct shop *shop = *state;
    struct random random = check_random();
    int64_t count = 0;

    for (int run = 0; run < PAGE_ENTRIES + 10; run++) {
        int64_t size = run % 30 == 0 ? PAGE_ENTRIES + 1 : random_between(&random, 1, 2);
        place_run(shop, count, size);
        shop_advance(shop, random_between(&random, 0, 1));
        count += size;
    }
    for (int64_t limit = 1; limit <= count;
         limit += limit < 4 ? 1 : random_between(&random, 1, 20)) {
        assert_lists_agree(shop, limit);
    }
    assert_lists_agree(shop, PAGE_ENTRIES);
}

static void list_has_the_run_of_its_own_batch_as_far_as_that_has_got(void **state)
{
    struct shop *shop = *state;
    struct request *pages[3];

    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        ask_order(shop, order_of(shop, shop_id(shop, "o", (int64_t)i), NULL, 0));
        ask_order(shop, order_of(shop, "refused", "missing", 1));
        pages[i] = ask_list(shop, listing_of_orders, query_between(0, ABSENT, 10));
    }
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        assert_outcome(pages[i], OK);
        assert_int_equal(pages[i]->listing.records.count, i + 1);
    }
    assert_int_equal(count_runs(shop), 1);
}

static void runs_stay_whole_in_whatever_order_they_are_pruned(void **state)
{
    struct shop *shop = *state;
    struct random random = check_random();
    int64_t left[PAGE_ENTRIES + 8];

    shorten_retention(shop);
    place_run(shop, 0, 5);
    place_run(shop, 5, COUNT_OF(left) - 5);
    for (size_t i = 0; i < COUNT_OF(left); i++) {
        left[i] = (int64_t)i;
    }
    for (int64_t count = COUNT_OF(left); count > 0;) {
        for (int64_t together = random_between(&random, 1, MIN(count, 6)); together > 0;
             together--) {
            int64_t *chosen = &left[random_between(&random, 0, --count)];
            ask_cancel(shop, shop_id(shop, "o", *chosen));
            *chosen = left[count];
        }
        shop_run(shop);
        shop_pass(shop, RETENTION_MS + SECOND_MS);
        assert_lists_agree(shop, random_between(&random, 1, 30));
        assert_true(shop_verifies(shop));
    }
    assert_int_equal(count_runs(shop), 0);
}

static void cursor_outlasts_the_pruning_of_its_order_and_of_the_runs_first(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_between(0, ABSENT, 2);

    shorten_retention(shop);
    place_run(shop, 0, 5);
    struct request *page = ask_list(shop, listing_of_orders, query);
    assert_outcome(page, OK);
    query.after = page->listing.next;
    prune(shop, "o3");
    prune(shop, "o0");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "o2 o1");
    prune(shop, "o1");
    prune(shop, "o2");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "");
}

static void id_that_is_used_again_is_listed_only_at_its_new_time(void **state)
{
    struct shop *shop = *state;

    shorten_retention(shop);
    place_run(shop, 0, 3);
    prune(shop, "o1");
    place_run(shop, 1, 1);
    assert_string_equal(orders_between(shop, 0, ABSENT, 10), "o1 o2 o0");
}

static void orders_placed_after_the_clock_went_back_are_listed_by_their_times(void **state)
{
    struct shop *shop = *state;

    place_run(shop, 0, 2);
    shop_step_clock(shop, -DAY_MS);
    place_run(shop, 2, 2);
    shop_advance(shop, SHOP_OPENS_AT_MS - shop->now_ms);
    place_run(shop, 4, 2);
    assert_string_equal(orders_between(shop, 0, ABSENT, 1), "o5 o4 o1 o0 o3 o2");
    assert_string_equal(orders_between(shop, ABSENT, SHOP_OPENS_AT_MS, 1), "o3 o2");
}

static void range_combines_with_the_other_filters(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_between(shop->now_ms + 1, shop->now_ms + 3, 1);

    for (int64_t i = 0; i < 4; i++) {
        struct order_input place = order_of(shop, shop_id(shop, "o", i), NULL, 0);
        place.order.buyer = TEXT("ann");
        assert_outcome(ask_order(shop, place), CREATED);
        shop_advance(shop, 1);
    }
    ask_cancel(shop, "o0");
    ask_cancel(shop, "o1");
    query.state = ORDER_CANCELLED;
    assert_string_equal(read_ids(shop, listing_of_orders, query), "o1");
    query.state = ABSENT;
    query.buyer = TEXT("ann");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "o2 o1");
}

/* Payments */

static void payments_are_listed_newest_first_whatever_became_of_them(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("tea", PRICE, "JPY"));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    ask_order(shop, order_of(shop, "b", "tea", 1));
    ask_part(shop, "a", "part", 30);
    assert_outcome(ask_pay(shop, "a", "wrong", 1), REFUND_DUE);
    shop_advance(shop, 1);
    ask_combined(shop, pay_of("a b", "both", 170));
    for (int64_t limit = 1; limit <= 4; limit++) {
        assert_string_equal(read_ids(shop, listing_of_payments, query_of(limit)),
                            "both both wrong part");
    }
    assert_string_equal(read_ids(shop, listing_of_payments, query_between(ABSENT, shop->now_ms, 1)),
                        "wrong part");
    assert_string_equal(read_ids(shop, listing_of_payments, query_between(shop->now_ms, ABSENT, 1)),
                        "both both");
}

static void part_of_an_overdue_order_is_never_listed_as_paid(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, priced_stock_of("tea", PRICE, "JPY"));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    assert_outcome(ask_part(shop, "a", "part", 30), OK);
    shop->sweep_held = true;
    shop_advance(shop, HOLD_MS);
    struct request *page = ask_list(shop, listing_of_payments, query_of(10));
    assert_outcome(page, OK);
    assert_int_equal(page->receipts.count, 1);
    assert_string_equal(shown_at(shop, page->receipts.at[0], "state"), "refund_due");
    assert_string_equal(shown_at(shop, page->receipts.at[0], "order"), "a");
    assert_string_equal(shown_at(shop, page->receipts.at[0], "amount"), "30");
    assert_string_equal(shown_at(shop, page->receipts.at[0], "currency"), "JPY");
}

/* Cost */

#define BATCH_ORDERS 50

/* Each batch is a second after the last, and its orders are paid twice, so each has a refund. */
static void add_busy_seconds(struct shop *shop, int64_t seconds)
{
    for (; seconds > 0; seconds--) {
        int64_t first = shop_head(shop).totals.orders_made;
        place_run(shop, first, BATCH_ORDERS);
        for (int64_t i = first; i < first + BATCH_ORDERS; i++) {
            ask_pay(shop, shop_id(shop, "o", i), shop_id(shop, "t", i), PRICE);
            ask_pay(shop, shop_id(shop, "o", i), shop_id(shop, "u", i), PRICE);
        }
        shop_run(shop);
        shop_pass(shop, SECOND_MS);
    }
}

/* For a first page of each list, around the time at which order `number` was placed. */
static int64_t rows_read_to_find(struct shop *shop, int64_t number)
{
    static listing_function *const lists[] = {listing_of_orders, listing_of_payments,
                                              listing_of_refunds};
    int64_t at_ms = SHOP_OPENS_AT_MS + number / BATCH_ORDERS * SECOND_MS,
            before = shop->store->rows_read;
    struct listing_query by_transaction = query_of(10);

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct request *page = ask_list(shop, lists[i], query_between(at_ms, at_ms + 1, 10));
        assert_outcome(page, OK);
        assert_int_equal(page->listing.records.count, 10);
    }
    by_transaction.transaction_id = text_of(shop_id(shop, "t", number));
    assert_string_equal(read_ids(shop, listing_of_orders, by_transaction),
                        shop_id(shop, "o", number));
    return shop->store->rows_read - before;
}

static void lists_by_time_read_no_more_rows_among_more_orders(void **state)
{
    struct shop *shop = *state;

    add_busy_seconds(shop, 3);
    int64_t among_few = rows_read_to_find(shop, BATCH_ORDERS);
    add_busy_seconds(shop, 60);
    assert_int_equal(rows_read_to_find(shop, BATCH_ORDERS), among_few);
    assert_in_range(rows_read_to_find(shop, 33 * BATCH_ORDERS), 1, among_few + among_few / 10);
}

static void first_page_of_a_wide_range_reads_no_more_rows_among_more_orders(void **state)
{
    struct shop *shop = *state;
    int64_t rows[2];

    for (int round = 0; round < 2; round++) {
        for (int64_t run = 0; run < (round ? 20 : 2) * PAGE_ENTRIES; run++) {
            place_run(shop, shop_head(shop).totals.orders_made, 2);
        }
        rows[round] = -shop->store->rows_read;
        assert_outcome(ask_list(shop, listing_of_orders, query_between(0, ABSENT, 10)), OK);
        rows[round] += shop->store->rows_read;
    }
    assert_int_equal(rows[1], rows[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(range_of_orders_includes_its_start_and_not_its_end),
        VERIFIED_TEST(orders_of_a_batch_share_an_entry_for_each_page_that_they_are_in),
        VERIFIED_TEST(every_limit_gives_each_order_once),
        VERIFIED_TEST(list_has_the_run_of_its_own_batch_as_far_as_that_has_got),
        VERIFIED_TEST(runs_stay_whole_in_whatever_order_they_are_pruned),
        VERIFIED_TEST(cursor_outlasts_the_pruning_of_its_order_and_of_the_runs_first),
        VERIFIED_TEST(id_that_is_used_again_is_listed_only_at_its_new_time),
        VERIFIED_TEST(orders_placed_after_the_clock_went_back_are_listed_by_their_times),
        VERIFIED_TEST(range_combines_with_the_other_filters),
        VERIFIED_TEST(payments_are_listed_newest_first_whatever_became_of_them),
        VERIFIED_TEST(part_of_an_overdue_order_is_never_listed_as_paid),
        VERIFIED_TEST(lists_by_time_read_no_more_rows_among_more_orders),
        VERIFIED_TEST(first_page_of_a_wide_range_reads_no_more_rows_among_more_orders),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
