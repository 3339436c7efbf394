#include "core/txn/limits.h"
#include "support/subscriber.h"

static int64_t lag_of(const struct subscriber *shop)
{
    return subscription_lag(&shop->txn.totals, shop->subscription);
}

static bool is_ready(struct subscriber *shop, int64_t sequence)
{
    return subscription_is_ready(&shop->txn, shop->subscription,
                                 subscriber_unacked(shop, sequence));
}

static bool is_doomed(struct subscriber *shop, int64_t sequence)
{
    return subscription_is_exhausted(shop->subscription, subscriber_unacked(shop, sequence));
}

static int64_t failures_of(struct subscriber *shop, int64_t sequence)
{
    return subscriber_unacked(shop, sequence)->failures;
}

static int64_t next_in_ms(const struct subscriber *shop)
{
    return subscription_next_ms(&shop->txn, shop->subscription) - shop->txn.now_ms;
}

static void take_many(struct subscriber *shop, int count)
{
    for (int i = 0; i < count; i++) {
        subscriber_take(shop, "a");
    }
}

/* NULL for no target, or for every topic. */
static enum outcome put_again(struct subscriber *shop, const char *target, const char *topic)
{
    struct subscription_put put = subscriber_put_of("shop");

    put.target = text_of(target);
    if (topic != NULL) {
        *ARENA_PUSH(&shop->txn.arena, put.filter.topics) = text_of(topic);
    }
    return subscriber_put(shop, put);
}

static enum outcome rewind_to(struct subscriber *shop, int64_t sequence)
{
    return subscription_rewind(&shop->txn, shop->subscription, sequence, &(struct verdict){0});
}

/* Putting */

static void new_subscription_starts_now_or_at_the_oldest_kept_event(void **state)
{
    struct subscriber *shop = *state;
    struct subscription_put put = subscriber_put_of("shop");

    take_many(shop, 5);
    shop->txn.totals.events_pruned = 2;
    subscription_delete(&shop->txn, shop->subscription);
    assert_int_equal(subscriber_put(shop, put), OUTCOME_CREATED);
    assert_int_equal(lag_of(shop), 0);

    put.from = FROM_START;
    subscription_delete(&shop->txn, shop->subscription);
    assert_int_equal(subscriber_put(shop, put), OUTCOME_CREATED);
    assert_int_equal(lag_of(shop), 3);
    assert_int_equal(subscription_floor(shop->subscription), 3);
}

static void repeated_put_changes_the_limits_and_keeps_the_progress(void **state)
{
    struct subscriber *shop = *state;
    struct subscription_put put = subscriber_put_of("shop");
    struct attempt attempt = subscriber_lease(shop, subscriber_take(shop, "a"));

    put.from = FROM_START;
    put.max_attempts = ABSENT;
    assert_int_equal(subscriber_put(shop, put), OUTCOME_OK);
    assert_int_equal(shop->subscription->max_attempts, MAX_ATTEMPTS_DEFAULT);
    assert_int_equal(shop->subscription->cursor, 1);
    assert_int_equal(shop->txn.totals.subscriptions, 1);
    assert_false(subscriber_report(shop, attempt, ATTEMPT_DELIVERED).stale);
}

static void bad_name_or_one_subscription_too_many_is_refused(void **state)
{
    struct subscriber *shop = *state;

    assert_int_equal(subscriber_put(shop, subscriber_put_of("a b")), OUTCOME_INVALID_REQUEST);
    assert_int_equal(subscriber_put(shop, subscriber_put_of("..")), OUTCOME_INVALID_REQUEST);
    for (int i = 1; i < SUBSCRIPTIONS_MAX; i++) {
        const char *name = arena_format(&shop->txn.arena, "s%d", i).at;
        assert_int_equal(subscriber_put(shop, subscriber_put_of(name)), OUTCOME_CREATED);
    }
    assert_int_equal(subscriber_put(shop, subscriber_put_of("more")),
                     OUTCOME_TOO_MANY_SUBSCRIPTIONS);
    assert_int_equal(put_again(shop, NULL, NULL), OUTCOME_OK);
    subscription_delete(&shop->txn, shop->subscription);
    assert_int_equal(subscriber_put(shop, subscriber_put_of("more")), OUTCOME_CREATED);
}

static void configured_subscription_cannot_be_taken_over_for_pulling(void **state)
{
    struct subscriber *shop = *state;

    assert_int_equal(put_again(shop, "https", NULL), OUTCOME_OK);
    assert_int_equal(put_again(shop, NULL, NULL), OUTCOME_PUSH_SUBSCRIPTION);
    assert_text_equal(shop->subscription->target, TEXT("https"));
}

static void narrower_filter_drops_taken_events_only_for_a_target(void **state)
{
    struct subscriber *shop = *state;

    subscriber_take(shop, "a");
    subscriber_take(shop, "b");
    put_again(shop, NULL, "a");
    assert_int_equal(lag_of(shop), 2);
    put_again(shop, "https", "b");
    assert_null(subscription_find(shop->subscription, 1));
    assert_non_null(subscription_find(shop->subscription, 2));
}

static void lag_leaves_out_other_topics_once_they_are_counted(void **state)
{
    struct subscriber *shop = *state;

    put_again(shop, NULL, "a");
    subscriber_emit(shop, "b");
    subscriber_emit(shop, "a");
    subscription_count(shop->subscription, &shop->log.at[1]); /* Out of turn, so ignored. */
    assert_int_equal(lag_of(shop), 2);
    assert_true(subscription_needs_counting(&shop->txn.totals, shop->subscription));

    for (size_t i = 0; i < 4; i++) {
        subscription_count(shop->subscription, &shop->log.at[i % 2]);
    }
    assert_int_equal(lag_of(shop), 1);
    assert_false(subscription_needs_counting(&shop->txn.totals, shop->subscription));
    subscription_take(&shop->txn, shop->subscription, &shop->log.at[1]);
    assert_int_equal(lag_of(shop), 1);
}

/* Leases */

static void acknowledgement_counts_once_however_often_it_comes(void **state)
{
    struct subscriber *shop = *state;
    struct attempt attempt = subscriber_lease(shop, subscriber_take(shop, "a"));

    attempt.result = ATTEMPT_DELIVERED;
    struct attempt twice[] = {attempt, attempt};
    subscription_report(&shop->txn, shop->subscription, twice, 2);
    assert_false(twice[0].stale);
    assert_true(twice[1].stale);
    assert_true(subscriber_report(shop, attempt, ATTEMPT_REJECTED).stale);
    assert_int_equal(shop->subscription->delivered, 1);
    assert_int_equal(lag_of(shop), 0);
}

static void log_is_kept_from_the_oldest_unacknowledged_event(void **state)
{
    struct subscriber *shop = *state;

    take_many(shop, 3);
    subscriber_try(shop, 2, ATTEMPT_DELIVERED);
    assert_int_equal(subscription_floor(shop->subscription), 1);
    subscriber_try(shop, 1, ATTEMPT_DELIVERED);
    assert_int_equal(subscription_floor(shop->subscription), 3);
    subscriber_try(shop, 3, ATTEMPT_DELIVERED);
    assert_int_equal(subscription_floor(shop->subscription), 4);
}

static void result_without_the_current_lease_changes_nothing(void **state)
{
    struct subscriber *shop = *state;
    struct attempt first = subscriber_lease(shop, subscriber_take(shop, "a"));

    subscriber_pass(shop, SUBSCRIBER_LEASE_MS);
    assert_true(subscriber_report(shop, (struct attempt){.sequence = 1}, ATTEMPT_DELIVERED).stale);
    struct attempt second = subscriber_lease(shop, 1);
    assert_true(subscriber_report(shop, first, ATTEMPT_DELIVERED).stale);
    assert_int_equal(lag_of(shop), 1);
    assert_false(subscriber_report(shop, second, ATTEMPT_DELIVERED).stale);
}

static void lease_that_runs_out_counts_against_a_pulled_event(void **state)
{
    struct subscriber *shop = *state;

    subscriber_lease(shop, subscriber_take(shop, "a"));
    subscriber_pass(shop, SUBSCRIBER_LEASE_MS - 1);
    assert_false(is_ready(shop, 1));
    assert_int_equal(failures_of(shop, 1), 0);
    subscriber_pass(shop, 1);
    assert_int_equal(failures_of(shop, 1), 1);
    assert_text_equal(shop->subscription->last_error, TEXT("the lease ran out"));
}

static void lease_that_runs_out_costs_a_pushed_event_nothing(void **state)
{
    struct subscriber *shop = *state;

    put_again(shop, "https", NULL);
    subscriber_lease(shop, subscriber_take(shop, "a"));
    subscriber_pass(shop, SUBSCRIBER_LEASE_MS);
    assert_true(is_ready(shop, 1));
    assert_int_equal(failures_of(shop, 1), 0);
}

static void event_that_is_given_back_untried_loses_no_attempt(void **state)
{
    struct subscriber *shop = *state;

    subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_PENDING);
    assert_true(is_ready(shop, 1));
    assert_int_equal(subscriber_unacked(shop, 1)->attempts, 0);
    assert_false(shop->subscription->failing);
}

static void releasing_all_leases_leaves_backoffs_alone(void **state)
{
    struct subscriber *shop = *state;
    struct attempt attempt = subscriber_lease(shop, subscriber_take(shop, "a"));

    subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_REJECTED);
    subscription_release_all(&shop->txn, shop->subscription);
    assert_true(is_ready(shop, 1));
    assert_false(is_ready(shop, 2));
    assert_true(subscriber_report(shop, attempt, ATTEMPT_DELIVERED).stale);
}

static void extending_never_shortens_or_revives_a_lease(void **state)
{
    struct subscriber *shop = *state;
    struct attempt attempt = subscriber_lease(shop, subscriber_take(shop, "a"));

    subscription_extend(&shop->txn, shop->subscription, &attempt, HOUR_MS);
    subscription_extend(&shop->txn, shop->subscription, &attempt, SECOND_MS);
    assert_int_equal(next_in_ms(shop), HOUR_MS);
    subscriber_pass(shop, HOUR_MS);
    subscription_extend(&shop->txn, shop->subscription, &attempt, HOUR_MS);
    assert_true(attempt.stale);
    assert_true(is_ready(shop, 1));
}

static void clock_that_is_set_back_stretches_no_lease(void **state)
{
    struct subscriber *shop = *state;

    subscriber_lease(shop, subscriber_take(shop, "a"));
    subscriber_pass(shop, -DAY_MS);
    subscriber_pass(shop, 0);
    assert_int_equal(next_in_ms(shop), SUBSCRIBER_LEASE_MS);
}

/* Failures */

static void backoff_doubles_up_to_its_limit(void **state)
{
    struct subscriber *shop = *state;
    struct subscription_put put = subscriber_put_of("shop");

    put.max_attempts = ATTEMPTS_MAX;
    subscriber_put(shop, put);
    subscriber_take(shop, "a");
    for (int64_t i = 0, full_ms = SECOND_MS; i < 100; i++) {
        subscriber_try(shop, 1, ATTEMPT_REJECTED);
        assert_in_range(next_in_ms(shop), (uint64_t)full_ms / 2, (uint64_t)full_ms);
        subscriber_pass(shop, next_in_ms(shop) - 1);
        assert_false(is_ready(shop, 1));
        subscriber_pass(shop, 1);
        assert_true(is_ready(shop, 1));
        full_ms = MIN(2 * full_ms, BACKOFF_MS_MAX);
    }
}

static void delay_that_the_target_asks_for_replaces_the_backoff(void **state)
{
    struct subscriber *shop = *state;
    struct attempt attempt = subscriber_lease(shop, subscriber_take(shop, "a"));

    attempt.delay_ms = 42 * SECOND_MS;
    subscriber_report(shop, attempt, ATTEMPT_REJECTED);
    assert_int_equal(next_in_ms(shop), 42 * SECOND_MS);
    shop->subscription->paused = true;
    assert_int_equal(subscription_next_ms(&shop->txn, shop->subscription), NEVER);
}

static void event_is_doomed_by_its_last_attempt_or_at_once_if_gone(void **state)
{
    struct subscriber *shop = *state;

    take_many(shop, 2);
    for (int i = 0; i < SUBSCRIBER_ATTEMPTS; i++) {
        assert_false(is_doomed(shop, 1));
        subscriber_try(shop, 1, ATTEMPT_REJECTED);
    }
    subscriber_try(shop, 2, ATTEMPT_GONE);
    subscriber_pass(shop, DAY_MS);
    assert_true(is_doomed(shop, 1) && is_doomed(shop, 2));
    assert_false(is_ready(shop, 1) || is_ready(shop, 2));
}

static void unavailable_target_counts_against_no_event(void **state)
{
    struct subscriber *shop = *state;

    subscriber_take(shop, "a");
    for (int i = 0; i < 10 * SUBSCRIBER_ATTEMPTS; i++) {
        assert_true(subscriber_try(shop, 1, ATTEMPT_UNAVAILABLE).is_outage);
    }
    assert_int_equal(failures_of(shop, 1), 0);
    assert_true(shop->subscription->failing);
    subscriber_try(shop, 1, ATTEMPT_DELIVERED);
    assert_false(shop->subscription->failing);
}

static void event_that_times_out_while_others_succeed_is_blamed(void **state)
{
    struct subscriber *shop = *state;

    subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_UNAVAILABLE);
    subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_DELIVERED);
    assert_false(subscriber_try(shop, 1, ATTEMPT_UNAVAILABLE).is_outage);
    assert_int_equal(failures_of(shop, 1), 1);
    assert_true(subscriber_try(shop, 1, ATTEMPT_UNAVAILABLE).is_outage);
    assert_int_equal(failures_of(shop, 1), 1);
}

static void busy_event_is_never_blamed_and_never_stops_the_others(void **state)
{
    struct subscriber *shop = *state;

    subscriber_take(shop, "a");
    for (int i = 0; i < 10 * SUBSCRIBER_ATTEMPTS; i++) {
        assert_false(subscriber_try(shop, 1, ATTEMPT_BUSY).is_outage);
        assert_true(shop->subscription->failing);
        assert_int_equal(stream_count_failing(shop->subscription), 0);
        subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_DELIVERED);
    }
    assert_true(subscription_is_risky(shop->subscription, subscriber_unacked(shop, 1)));
    assert_true(subscriber_try(shop, 1, ATTEMPT_UNAVAILABLE).is_outage);
    assert_int_equal(failures_of(shop, 1), 0);
}

static void busy_event_waits_longer_each_time_up_to_a_minute(void **state)
{
    struct subscriber *shop = *state;

    subscriber_take(shop, "a");
    for (int64_t i = 0, full_ms = SECOND_MS; i < 100; i++) {
        subscriber_try(shop, 1, ATTEMPT_BUSY);
        assert_in_range(next_in_ms(shop), (uint64_t)full_ms / 2, (uint64_t)full_ms);
        subscriber_pass(shop, next_in_ms(shop));
        assert_true(is_ready(shop, 1));
        full_ms = MIN(2 * full_ms, MINUTE_MS);
    }
}

static void third_error_in_a_row_is_taken_for_an_outage(void **state)
{
    struct subscriber *shop = *state;

    for (int i = 1; i <= 5; i++) {
        assert_false(subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_FAILED).is_outage);
        assert_int_equal(failures_of(shop, i), i < 3);
    }
    assert_true(subscriber_try(shop, 1, ATTEMPT_FAILED).is_outage);
    assert_int_equal(failures_of(shop, 1), 1);
    subscriber_try(shop, 5, ATTEMPT_REJECTED);
    assert_int_equal(failures_of(shop, 5), 1);
}

static void outage_that_lifts_for_one_event_blames_no_other(void **state)
{
    struct subscriber *shop = *state;

    for (int i = 0; i < 4; i++) {
        subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_FAILED);
    }
    subscriber_try(shop, 3, ATTEMPT_DELIVERED);
    subscriber_try(shop, 4, ATTEMPT_UNAVAILABLE);
    assert_int_equal(failures_of(shop, 4), 0);
}

static void window_that_fills_with_retries_gives_up_on_the_oldest(void **state)
{
    struct subscriber *shop = *state;

    for (int i = 0; i < WINDOW_MAX * 3 / 4; i++) {
        subscription_make_room(shop->subscription);
        int64_t sequence = subscriber_take(shop, "a");
        subscriber_try(shop, sequence, ATTEMPT_REJECTED);
        subscriber_try(shop, sequence, ATTEMPT_REJECTED);
        subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_DELIVERED);
    }
    assert_false(is_doomed(shop, 1));
    subscription_make_room(shop->subscription);
    assert_true(is_doomed(shop, 1));
    assert_false(is_doomed(shop, shop->subscription->cursor - 1));
}

/* Rewinding */

static void rewind_takes_later_events_again_and_keeps_earlier_leases(void **state)
{
    struct subscriber *shop = *state;

    take_many(shop, 3);
    struct attempt earlier = subscriber_lease(shop, 1), later = subscriber_lease(shop, 2);
    subscriber_try(shop, 3, ATTEMPT_DELIVERED);
    assert_int_equal(rewind_to(shop, 2), OUTCOME_OK);
    assert_int_equal(lag_of(shop), 3);
    assert_true(subscriber_report(shop, later, ATTEMPT_DELIVERED).stale);
    assert_false(subscriber_report(shop, earlier, ATTEMPT_DELIVERED).stale);
    assert_int_equal(subscription_floor(shop->subscription), 2);
}

static void skipping_ahead_drops_the_window(void **state)
{
    struct subscriber *shop = *state;

    subscriber_try(shop, subscriber_take(shop, "a"), ATTEMPT_REJECTED);
    subscriber_emit(shop, "a");
    assert_int_equal(rewind_to(shop, 3), OUTCOME_OK);
    assert_int_equal(lag_of(shop), 0);
    assert_int_equal(subscription_floor(shop->subscription), 3);
}

static void rewind_outside_the_log_is_refused(void **state)
{
    struct subscriber *shop = *state;

    take_many(shop, 3);
    shop->txn.totals.events_pruned = 1;
    assert_int_equal(rewind_to(shop, 1), OUTCOME_CURSOR_TOO_OLD);
    assert_int_equal(rewind_to(shop, 5), OUTCOME_INVALID_REQUEST);
    assert_int_equal(shop->subscription->cursor, 3);
    assert_int_equal(shop->subscription->window.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBSCRIBER_TEST(new_subscription_starts_now_or_at_the_oldest_kept_event),
        SUBSCRIBER_TEST(repeated_put_changes_the_limits_and_keeps_the_progress),
        SUBSCRIBER_TEST(bad_name_or_one_subscription_too_many_is_refused),
        SUBSCRIBER_TEST(configured_subscription_cannot_be_taken_over_for_pulling),
        SUBSCRIBER_TEST(narrower_filter_drops_taken_events_only_for_a_target),
        SUBSCRIBER_TEST(lag_leaves_out_other_topics_once_they_are_counted),
        SUBSCRIBER_TEST(acknowledgement_counts_once_however_often_it_comes),
        SUBSCRIBER_TEST(log_is_kept_from_the_oldest_unacknowledged_event),
        SUBSCRIBER_TEST(result_without_the_current_lease_changes_nothing),
        SUBSCRIBER_TEST(lease_that_runs_out_counts_against_a_pulled_event),
        SUBSCRIBER_TEST(lease_that_runs_out_costs_a_pushed_event_nothing),
        SUBSCRIBER_TEST(event_that_is_given_back_untried_loses_no_attempt),
        SUBSCRIBER_TEST(releasing_all_leases_leaves_backoffs_alone),
        SUBSCRIBER_TEST(extending_never_shortens_or_revives_a_lease),
        SUBSCRIBER_TEST(clock_that_is_set_back_stretches_no_lease),
        SUBSCRIBER_TEST(backoff_doubles_up_to_its_limit),
        SUBSCRIBER_TEST(delay_that_the_target_asks_for_replaces_the_backoff),
        SUBSCRIBER_TEST(event_is_doomed_by_its_last_attempt_or_at_once_if_gone),
        SUBSCRIBER_TEST(unavailable_target_counts_against_no_event),
        SUBSCRIBER_TEST(event_that_times_out_while_others_succeed_is_blamed),
        SUBSCRIBER_TEST(busy_event_is_never_blamed_and_never_stops_the_others),
        SUBSCRIBER_TEST(busy_event_waits_longer_each_time_up_to_a_minute),
        SUBSCRIBER_TEST(third_error_in_a_row_is_taken_for_an_outage),
        SUBSCRIBER_TEST(outage_that_lifts_for_one_event_blames_no_other),
        SUBSCRIBER_TEST(window_that_fills_with_retries_gives_up_on_the_oldest),
        SUBSCRIBER_TEST(rewind_takes_later_events_again_and_keeps_earlier_leases),
        SUBSCRIBER_TEST(skipping_ahead_drops_the_window),
        SUBSCRIBER_TEST(rewind_outside_the_log_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
