#include "support/subscriber.h"

/* NULL unless the stream is set aside. */
static struct stream *stream_of(const struct subscriber *shop, const char *topic)
{
    struct event event = {.type = EVENT_TASK_DUE, .topic = text_of(topic)};

    return stream_find(shop->subscription, event_stream(&event));
}

static void reject_new(struct subscriber *shop, const char *topic, int count)
{
    for (int i = 0; i < count; i++) {
        subscriber_try(shop, subscriber_take(shop, topic), ATTEMPT_REJECTED);
    }
}

static void deliver_new(struct subscriber *shop, const char *topic)
{
    subscriber_try(shop, subscriber_take(shop, topic), ATTEMPT_DELIVERED);
}

static bool new_event_is_risky(struct subscriber *shop, const char *topic)
{
    return subscription_is_risky(shop->subscription,
                                 subscriber_unacked(shop, subscriber_take(shop, topic)));
}

/* Add an event that the subscription's own cursor passes over. */
static void leave_in_log(struct subscriber *shop, const char *topic)
{
    shop->subscription->cursor = subscriber_emit(shop, topic);
}

static void stream_is_failing_after_three_of_its_events_fail(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 2);
    assert_non_null(stream_of(shop, "a"));
    assert_false(new_event_is_risky(shop, "a"));
    reject_new(shop, "a", 1);
    assert_int_equal(stream_count_failing(shop->subscription), 1);
    assert_true(new_event_is_risky(shop, "a"));
    assert_false(new_event_is_risky(shop, "b"));
}

static void retries_of_one_event_do_not_fail_its_stream(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 1);
    subscriber_try(shop, 1, ATTEMPT_REJECTED);
    subscriber_try(shop, 1, ATTEMPT_REJECTED);
    assert_false(new_event_is_risky(shop, "a"));
}

static void stream_that_has_caught_up_rejoins_with_its_first_success(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 3);
    subscriber_try(shop, 2, ATTEMPT_DELIVERED);
    assert_null(stream_of(shop, "a"));
    assert_false(new_event_is_risky(shop, "a"));
}

static void backlog_of_a_stream_stays_in_the_log_until_it_catches_up(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 1);
    leave_in_log(shop, "a");
    leave_in_log(shop, "b");
    subscriber_try(shop, 1, ATTEMPT_DELIVERED);
    assert_true(stream_awaits(shop->subscription, &shop->log.at[1]));
    assert_false(stream_awaits(shop->subscription, &shop->log.at[2]));
    assert_int_equal(subscription_floor(shop->subscription), 2);

    stream_of(shop, "a")->cursor = 3;
    stream_rejoin_all(shop->subscription);
    assert_null(stream_of(shop, "a"));
}

static void success_of_another_stream_excuses_a_failing_one_only_once(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 3);
    deliver_new(shop, "b");
    assert_false(stream_is_failing(stream_of(shop, "a")));
    reject_new(shop, "a", 1);
    deliver_new(shop, "b");
    assert_true(stream_is_failing(stream_of(shop, "a")));
}

static void rewind_never_moves_a_stream_past_its_backlog(void **state)
{
    struct subscriber *shop = *state;

    reject_new(shop, "a", 1);
    leave_in_log(shop, "a");
    leave_in_log(shop, "b");
    subscription_rewind(&shop->txn, shop->subscription, 3, &(struct verdict){0});
    assert_int_equal(stream_of(shop, "a")->cursor, 1);
    subscription_rewind(&shop->txn, shop->subscription, 1, &(struct verdict){0});
    assert_true(stream_awaits(shop->subscription, &shop->log.at[0]));
}

static void stream_that_the_filter_no_longer_takes_is_forgotten(void **state)
{
    struct subscriber *shop = *state;
    struct subscription_put put = subscriber_put_of("shop");

    reject_new(shop, "a", 1);
    leave_in_log(shop, "a");
    *ARENA_PUSH(&shop->txn.arena, put.filter.topics) = TEXT("b");
    subscriber_put(shop, put);
    assert_null(stream_of(shop, "a"));
    assert_int_equal(subscription_cursor_min(shop->subscription), 2);
}

static void streams_beyond_the_limit_keep_their_events(void **state)
{
    struct subscriber *shop = *state;

    for (int i = 0; i < STREAMS_MAX; i++) {
        reject_new(shop, arena_format(&shop->txn.arena, "t%d", i).at, 1);
    }
    reject_new(shop, "more", 1);
    assert_null(stream_of(shop, "more"));
    assert_int_equal(shop->subscription->streams.count, STREAMS_MAX);
    assert_int_equal(shop->subscription->window.count, STREAMS_MAX + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBSCRIBER_TEST(stream_is_failing_after_three_of_its_events_fail),
        SUBSCRIBER_TEST(retries_of_one_event_do_not_fail_its_stream),
        SUBSCRIBER_TEST(stream_that_has_caught_up_rejoins_with_its_first_success),
        SUBSCRIBER_TEST(backlog_of_a_stream_stays_in_the_log_until_it_catches_up),
        SUBSCRIBER_TEST(success_of_another_stream_excuses_a_failing_one_only_once),
        SUBSCRIBER_TEST(rewind_never_moves_a_stream_past_its_backlog),
        SUBSCRIBER_TEST(stream_that_the_filter_no_longer_takes_is_forgotten),
        SUBSCRIBER_TEST(streams_beyond_the_limit_keep_their_events),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
