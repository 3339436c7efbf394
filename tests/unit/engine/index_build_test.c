#include "engine/index_build.h"

#include "core/order/order_index.h"
#include "support/request.h"

#define ORDERS       6
#define REFUNDS_EACH 100 /* Together, more than two slices. */
#define REFUNDS      ((int64_t)ORDERS * REFUNDS_EACH)

static struct request *ask_one_refund(struct shop *shop, const char *order, const char *id)
{
    return ask_refund(
        shop, (struct refund_request){.order_id = text_of(order), .id = text_of(id), .amount = 1});
}

static void add_paid_order(struct shop *shop, const char *id)
{
    ask_order(shop, order_of(shop, id, NULL, 0));
    assert_outcome(ask_pay(shop, id, id, 1000), OK);
}

/* Each order's refunds are made in one millisecond, a second after those of the order before. */
static void add_refunds(struct shop *shop)
{
    for (int64_t order = 0; order < ORDERS; order++) {
        add_paid_order(shop, shop_id(shop, "o", order));
        for (int64_t i = 0; i < REFUNDS_EACH; i++) {
            ask_one_refund(shop, shop_id(shop, "o", order),
                           shop_id(shop, "r", order * REFUNDS_EACH + i));
        }
        shop_run(shop);
        shop_advance(shop, SECOND_MS);
    }
    add_paid_order(shop, "spare");
}

/* Leave the index as a release that lacks it would: out of the head, with no entry for most
 * refunds, and with entries for `stale` refunds that have been pruned. */
static void abandon_index(struct shop *shop, int64_t stale)
{
    struct batch batch;

    shop_begin(shop, &batch);
    record_vector entries = shop_entries(&batch, &refunds_by_time);
    for (size_t i = 1; i < entries.count; i++) {
        txn_delete(&batch.txn, entries.at[i]);
    }
    for (int64_t i = 0; i < stale; i++) {
        struct refund gone = {
            {text_of(shop_id(shop, "gone", i)), &refund_kind, .loaded = true, .exists = true},
            .created_at_ms = SHOP_OPENS_AT_MS};
        index_note_places(&batch.txn, &gone.record);
        index_add(&batch.txn, &refunds_by_time, &gone.record);
    }
    batch.head.indexes_built &= ~index_bit(&refunds_by_time);
    assert_true(batch_commit(&batch));
    batch_end(&batch);
    shop_restart(shop);
}

static struct listing_query between(int64_t from_ms, int64_t to_ms)
{
    return query_between(from_ms, to_ms, 70);
}

/* Through all the pages, which must be in order. */
static int64_t count_listed(struct shop *shop, struct listing_query query)
{
    int64_t count = 0, previous_ms = NEVER;

    do {
        struct request *page = ask_list(shop, listing_of_refunds, query);
        assert_outcome(page, OK);
        for (size_t i = 0; i < page->listing.records.count; i++, count++) {
            int64_t at_ms = ((const struct refund *)page->listing.records.at[i])->created_at_ms;
            assert_true(at_ms <= previous_ms);
            previous_ms = at_ms;
        }
        query.after = page->listing.next;
    } while (query.after.at != NULL);
    return count;
}

static void range_includes_its_start_and_not_its_end(void **state)
{
    struct shop *shop = *state;
    int64_t second_ms = SHOP_OPENS_AT_MS + SECOND_MS;

    add_refunds(shop);
    assert_int_equal(count_listed(shop, between(second_ms, second_ms + 1)), REFUNDS_EACH);
    assert_int_equal(count_listed(shop, between(ABSENT, second_ms)), REFUNDS_EACH);
    assert_int_equal(count_listed(shop, between(second_ms + 1, ABSENT)),
                     REFUNDS - 2 * (int64_t)REFUNDS_EACH);
    assert_int_equal(count_listed(shop, between(second_ms, SHOP_OPENS_AT_MS)), 0);
}

static void list_has_a_record_of_its_own_batch(void **state)
{
    struct shop *shop = *state;

    add_paid_order(shop, "a");
    ask_one_refund(shop, "a", "r");
    assert_int_equal(count_listed(shop, between(0, ABSENT)), 1);
}

static void list_is_refused_until_its_index_is_whole(void **state)
{
    struct shop *shop = *state;

    add_refunds(shop);
    abandon_index(shop, 300);
    struct request *early = ask_list(shop, listing_of_refunds, between(0, ABSENT));
    struct request *meanwhile = ask_one_refund(shop, "spare", "a");
    shop_step(shop);
    assert_true(is_answered(early) && is_answered(meanwhile));
    assert_outcome(early, INDEX_BUILDING);
    assert_true(shop_verifies(shop));

    shop_step(shop);
    ask_one_refund(shop, "spare", "b"); /* Behind where the build has reached. */
    shop_run(shop);
    assert_int_equal(count_listed(shop, between(0, ABSENT)), REFUNDS + 2);
    assert_true(shop_verifies(shop));
}

/* Returns whether the build got as far as the trip that fails. */
static bool build_with_a_crash(int64_t failing_trip, bool commit_applies)
{
    struct shop *shop = shop_new();

    add_refunds(shop);
    abandon_index(shop, 300);
    shop->store->failing_trip = shop->store->trips + failing_trip;
    shop->store->failed_commit_applies = commit_applies;
    shop_run(shop);
    bool crashed = shop->store->trips >= shop->store->failing_trip;
    shop->store->failing_trip = 0;
    shop_restart(shop);
    shop_run(shop);

    struct head head = shop_head(shop);
    assert_null(index_build_next(&head));
    assert_int_equal(head.indexes_building, 0);
    assert_true(shop_verifies(shop));
    assert_int_equal(count_listed(shop, between(0, ABSENT)), REFUNDS);
    shop_free(shop);
    return crashed;
}

static void build_survives_a_crash_at_each_step(void **state)
{
    int64_t trip = 1;

    (void)state;
    while (build_with_a_crash(trip, false) && build_with_a_crash(trip, true)) {
        trip++;
    }
    assert_true(trip > 15);
}

static void verify_finds_an_index_that_is_wrongly_said_to_be_built(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    add_refunds(shop);
    abandon_index(shop, 0);
    shop_begin(shop, &batch);
    batch.head.indexes_built = kinds_index_bits();
    batch.head_changed = true;
    assert_true(batch_commit(&batch));
    batch_end(&batch);
    assert_false(shop_verifies(shop));
}

static void index_of_a_newer_release_leaves_the_head_when_a_record_changes(void **state)
{
    const struct index newer = {INDEX('Z', "newer", &order_kind)};
    struct shop *shop = *state;
    struct batch batch;

    shop_run(shop);
    shop_begin(shop, &batch);
    batch.head.indexes_built |= index_bit(&newer);
    batch.head_changed = true;
    assert_true(batch_commit(&batch));
    batch_end(&batch);

    assert_outcome(ask_read(shop, &order_kind, "a"), NOT_FOUND);
    assert_int_equal(shop_head(shop).indexes_built, kinds_index_bits() | index_bit(&newer));
    assert_outcome(ask_order(shop, order_of(shop, "a", NULL, 0)), CREATED);
    assert_int_equal(shop_head(shop).indexes_built, kinds_index_bits());
}

static void entry_of_a_newer_release_is_no_difference_unlike_a_stray_key(void **state)
{
    static const struct index newer = {INDEX('Z', "newer", &order_kind)};
    struct shop *shop = *state;

    for (int is_declared = 0; is_declared <= 1; is_declared++) {
        struct batch batch;
        shop_begin(shop, &batch);
        txn_save(&batch.txn, txn_record(&batch.txn, &newer.entries, TEXT("entry")));
        batch.head.letters |= is_declared ? index_bit(&newer) : 0;
        assert_true(batch_commit(&batch));
        batch_end(&batch);
        assert_outcome(ask_order(shop, order_of(shop, shop_id(shop, "o", is_declared), NULL, 0)),
                       CREATED);
        assert_int_equal(shop_verifies(shop), is_declared);
    }
}

/* As a release that never had the index leaves it. */
static void remove_index(struct shop *shop, const struct index *index)
{
    struct batch batch;

    shop_begin(shop, &batch);
    batch.head.indexes_built &= ~index_bit(index);
    for (record_vector left = shop_entries(&batch, index); left.count > 0;) {
        txn_delete(&batch.txn, left.at[--left.count]);
    }
    assert_true(batch_commit(&batch));
    batch_end(&batch);
}

static void orders_and_payments_are_indexed_while_more_of_them_come(void **state)
{
    struct shop *shop = *state;
    int64_t count = 0;

    for (; count < 600; count++) {
        ask_order(shop, order_of(shop, shop_id(shop, "o", count), NULL, 0));
        ask_pay(shop, shop_id(shop, "o", count), shop_id(shop, "t", count), PRICE);
    }
    const char *payments = read_ids(shop, listing_of_payments, between(0, ABSENT));
    remove_index(shop, &orders_by_time);
    remove_index(shop, &payments_by_time);
    shop_restart(shop);
    struct request *early = ask_list(shop, listing_of_orders, between(0, ABSENT));
    assert_outcome(ask_list(shop, listing_of_payments, query_of(1)), INDEX_BUILDING);
    assert_outcome(early, INDEX_BUILDING);

    /* Each of these is a batch, on either side of where a build has reached. */
    for (; count < 610; count++) {
        const char *id = shop_id(shop, "t", count);
        shop_advance(shop, 1);
        ask_order(shop, order_of(shop, shop_id(shop, count % 2 ? "a" : "z", count), NULL, 0));
        assert_outcome(ask_pay(shop, count % 2 ? "o0" : "o99", id, PRICE), REFUND_DUE);
        payments = arena_format(&shop->arena, "%s %s", id, payments).at;
    }
    shop_run(shop);
    assert_string_equal(read_ids(shop, listing_of_orders, between(0, ABSENT)),
                        read_ids(shop, listing_of_orders, query_of(1000)));
    assert_string_equal(read_ids(shop, listing_of_payments, between(0, ABSENT)), payments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(range_includes_its_start_and_not_its_end),
        SHOP_TEST(list_has_a_record_of_its_own_batch),
        SHOP_TEST(list_is_refused_until_its_index_is_whole),
        cmocka_unit_test(build_survives_a_crash_at_each_step),
        SHOP_TEST(verify_finds_an_index_that_is_wrongly_said_to_be_built),
        SHOP_TEST(entry_of_a_newer_release_is_no_difference_unlike_a_stray_key),
        SHOP_TEST(index_of_a_newer_release_leaves_the_head_when_a_record_changes),
        VERIFIED_TEST(orders_and_payments_are_indexed_while_more_of_them_come),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
