#include "core/source/watch.h"
#include "support/request.h"

static enum outcome run_claim(struct request *request, struct batch *batch)
{
    return watch_claim(&batch->txn, (struct watch_claim *)request->input, &(struct verdict){0});
}

static struct source_claim claim_by(const char *holder)
{
    return (struct source_claim){TEXT("w"), text_of(holder), .host = text_of(holder)};
}

static bool wins(struct shop *shop, struct source_claim claim)
{
    struct watch_claim input = {.claim = claim};
    struct request *request = ask(shop, run_claim, &input, sizeof input);

    assert_outcome(request, OK);
    return ((const struct watch_claim *)request->input)->claim.is_held;
}

static const struct source_record *read_source(struct shop *shop)
{
    return shop_copy(shop, &watch_kind, "w");
}

static void lease_passes_on_only_once_it_has_run_out(void **state)
{
    struct shop *shop = *state;

    assert_true(wins(shop, claim_by("a")));
    shop_pass(shop, SOURCE_LEASE_MS - 1);
    assert_false(wins(shop, claim_by("b")));
    assert_text_equal(read_source(shop)->host, TEXT("a"));
    shop_pass(shop, 1);
    assert_true(wins(shop, claim_by("b")));
    assert_false(wins(shop, claim_by("a")));
    assert_text_equal(read_source(shop)->host, TEXT("b"));
}

static void claim_each_second_keeps_the_lease_with_few_commits(void **state)
{
    struct shop *shop = *state;

    assert_true(wins(shop, claim_by("a")));
    int64_t commits = shop->space.report.commit_us.count;
    for (int second = 0; second < 60; second++) {
        shop_pass(shop, SECOND_MS);
        assert_false(wins(shop, claim_by("b")));
        assert_true(wins(shop, claim_by("a")));
    }
    assert_in_range(shop->space.report.commit_us.count - commits, 6, 20);
}

static void clock_that_is_set_back_does_not_lengthen_a_lease(void **state)
{
    struct shop *shop = *state;

    assert_true(wins(shop, claim_by("a")));
    shop_step_clock(shop, -HOUR_MS);
    assert_true(wins(shop, claim_by("b")));
}

static void only_the_holder_can_give_it_up(void **state)
{
    struct shop *shop = *state;
    struct source_claim holder = claim_by("a"), other = claim_by("b");

    assert_true(wins(shop, holder));
    holder.is_stopping = other.is_stopping = true;
    assert_false(wins(shop, other));
    assert_false(wins(shop, claim_by("c")));
    assert_false(wins(shop, holder));
    assert_false(wins(shop, other));
    assert_true(wins(shop, claim_by("c")));
}

static void node_that_is_alone_takes_it_at_once(void **state)
{
    struct source_claim restarted = claim_by("b");

    assert_true(wins(*state, claim_by("a")));
    restarted.is_alone = true;
    assert_true(wins(*state, restarted));
}

static void failing_holder_yields_to_one_node(void **state)
{
    struct source_claim failing = claim_by("a");

    assert_true(wins(*state, failing));
    failing.is_yielding = failing.failing = true;
    assert_true(wins(*state, failing));
    assert_true(wins(*state, claim_by("b")));
    assert_false(wins(*state, claim_by("c")));
    assert_false(wins(*state, failing));
}

static void last_error_outlasts_the_failure_and_comes_only_from_the_holder(void **state)
{
    struct shop *shop = *state;
    struct source_claim failing = claim_by("a"), other = claim_by("b");
    int64_t failed_at_ms = shop->now_ms;

    assert_true(wins(shop, failing));
    assert_int_equal(read_source(shop)->last_error_at_ms, ABSENT);
    failing.failing = true;
    failing.error = TEXT("down");
    other.error = TEXT("not mine");
    assert_true(wins(shop, failing));
    shop_pass(shop, SECOND_MS);
    assert_true(wins(shop, claim_by("a")));
    assert_false(wins(shop, other));
    assert_text_equal(read_source(shop)->last_error, TEXT("down"));
    assert_int_equal(read_source(shop)->last_error_at_ms, failed_at_ms);
}

static void record_lasts_for_the_retention_after_its_last_claim(void **state)
{
    struct shop *shop = *state;

    assert_true(wins(shop, claim_by("a")));
    shop_pass(shop, SHOP_RETENTION_MS - 1);
    assert_true(wins(shop, claim_by("a")));
    shop_pass(shop, SHOP_RETENTION_MS - 1);
    assert_true(shop_has(shop, &watch_kind, "w"));
    assert_true(shop_verifies(shop));
    shop_pass(shop, 2 * SHOP_RETENTION_MS);
    assert_false(shop_has(shop, &watch_kind, "w"));
}

static void record_lasts_for_a_day_under_any_retention(void **state)
{
    struct shop *shop = *state;

    shop->retention = (struct retention){SECOND_MS, SECOND_MS};
    shop_restart(shop);
    assert_true(wins(shop, claim_by("a")));
    shop_pass(shop, SOURCE_MEMORY_MS - 1);
    assert_true(shop_has(shop, &watch_kind, "w"));
    shop_pass(shop, 1 + SECOND_MS);
    assert_false(shop_has(shop, &watch_kind, "w"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(lease_passes_on_only_once_it_has_run_out),
        SHOP_TEST(claim_each_second_keeps_the_lease_with_few_commits),
        SHOP_TEST(clock_that_is_set_back_does_not_lengthen_a_lease),
        SHOP_TEST(only_the_holder_can_give_it_up),
        SHOP_TEST(node_that_is_alone_takes_it_at_once),
        SHOP_TEST(failing_holder_yields_to_one_node),
        SHOP_TEST(last_error_outlasts_the_failure_and_comes_only_from_the_holder),
        SHOP_TEST(record_lasts_for_the_retention_after_its_last_claim),
        SHOP_TEST(record_lasts_for_a_day_under_any_retention),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
