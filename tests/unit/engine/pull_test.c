#include "engine/pull.h"

#include "support/request.h"

#define MAX_ATTEMPTS 5
#define PULL_LIMIT   500

/* A receiver of the subscription "shop". It answers `failure` to the events that `fails` picks. */
struct receiver {
    struct shop *shop;
    bool (*fails)(const struct event *event);
    enum attempt_result failure;
    int64_t limit;
    bool probing;
    VECTOR_OF(int64_t) taken; /* The sequences that it has acknowledged. */
    struct subscription seen; /* Only its numbers are valid. */
};

static bool fails_all(const struct event *event)
{
    return event != NULL;
}

static bool fails_bad_topic(const struct event *event)
{
    return text_take(&(struct text){event->topic.at, event->topic.size}, TEXT("bad"));
}

static bool fails_by_chance(const struct event *event)
{
    static struct random random;

    return event != NULL && random_between(&random, 1, 10) <= 3;
}

static bool fails_odd(const struct event *event)
{
    return event->sequence % 2 == 1;
}

static enum outcome subscribe(struct batch *batch, void *filter)
{
    struct subscription_put put = {TEXT("shop"), TEXT("https"), *(struct event_filter *)filter,
                                   FROM_START,   MAX_ATTEMPTS,  .backoff_ms = SECOND_MS};

    return subscription_put(&batch->txn, &put, &(struct verdict){0});
}

static enum outcome decide(struct shop *shop, batch_rule *rule, void *context)
{
    struct batch batch;

    shop_begin(shop, &batch);
    enum outcome outcome = batch_decide(&batch, rule, context);
    assert_true(batch_commit(&batch));
    batch_end(&batch);
    return outcome;
}

static struct receiver receiver_of(struct shop *shop, bool (*fails)(const struct event *event),
                                   enum attempt_result failure)
{
    decide(shop, subscribe, &(struct event_filter){.types = ABSENT});
    return (struct receiver){shop, fails, failure, .limit = PULL_LIMIT};
}

static void make_events(struct shop *shop, const char *topic, int count)
{
    int64_t made = shop_head(shop).totals.events_made;

    for (int i = 0; i < count; i++) {
        struct task_put put = task_of(shop_id(shop, "t", made + i), 0);
        put.task.topic = text_of(topic);
        ask_task(shop, put);
    }
    shop_run(shop);
}

static enum outcome pull_and_report(struct batch *batch, void *context)
{
    struct receiver *receiver = context;
    struct subscription *subscription;
    delivery_vector deliveries;
    enum outcome outcome =
        delivery_queue_open(batch, TEXT("shop"), &subscription, &(struct verdict){0});

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    struct pull pull = {receiver->limit, MINUTE_MS, PULL_LIMIT, .probing = receiver->probing};
    outcome = pull_events(batch, subscription, pull, &deliveries);
    struct attempt *attempts = ARENA_NEW(&batch->txn.arena, struct attempt, deliveries.count + 1);
    for (size_t i = 0; i < deliveries.count; i++) {
        const struct event *event = &deliveries.at[i].event;
        bool fails = receiver->fails != NULL && receiver->fails(event);
        attempts[i] =
            (struct attempt){event->sequence, deliveries.at[i].lease,
                             fails ? receiver->failure : ATTEMPT_DELIVERED, .delay_ms = ABSENT};
        if (!fails) {
            *ARENA_PUSH(&receiver->shop->arena, receiver->taken) = event->sequence;
        }
    }
    delivery_queue_report(batch, subscription, attempts, deliveries.count);
    delivery_queue_count_lag(batch, &(struct record *){&subscription->record}, 1);
    receiver->seen = *subscription;
    return outcome;
}

static void receive(struct receiver *receiver, int pulls, int64_t gap_ms)
{
    for (int i = 0; i < pulls; i++) {
        decide(receiver->shop, pull_and_report, receiver);
        shop_advance(receiver->shop, gap_ms);
    }
}

static void more_failing_events_than_the_window_holds_delay_no_other(void **state)
{
    for (enum attempt_result failure = ATTEMPT_REJECTED; failure <= ATTEMPT_UNAVAILABLE;
         failure++) {
        struct shop *shop = shop_new();
        struct receiver receiver = receiver_of(shop, fails_bad_topic, failure);
        make_events(shop, "bad", WINDOW_MAX + 500);
        make_events(shop, "good", 1);
        receive(&receiver, 2, 0);
        assert_int_equal(receiver.taken.count, 1);

        for (size_t round = 0; round < 200 && receiver.seen.lag > 0; round++) {
            make_events(shop, "good", 1);
            receive(&receiver, 1, MINUTE_MS);
            assert_int_equal(receiver.taken.count, round + 2);
        }
        assert_int_equal(receiver.seen.dead, WINDOW_MAX + 500);
        shop_free(shop);
    }
    (void)state;
}

static void failing_stream_waits_in_the_log_while_others_are_busy(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_bad_topic, ATTEMPT_FAILED);

    for (int i = 0; i < 60; i++) {
        make_events(*state, "bad", 100);
        make_events(*state, "good", 10);
    }
    receive(&receiver, 40, 100);
    assert_int_equal(receiver.taken.count, 600);
    assert_int_equal(receiver.seen.dead, 0);

    receiver.fails = NULL;
    receive(&receiver, 20, MINUTE_MS);
    assert_int_equal(receiver.seen.delivered, 6600);
}

static void one_success_is_enough_to_bury_what_keeps_failing(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_bad_topic, ATTEMPT_FAILED);

    make_events(*state, "bad", 50);
    make_events(*state, "good", 1);
    receive(&receiver, MAX_ATTEMPTS + 1, MINUTE_MS);
    assert_int_equal(receiver.seen.dead, 50);
}

static void failures_among_successes_of_one_stream_never_stop_it(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_odd, ATTEMPT_FAILED);

    make_events(*state, "mixed", 3 * WINDOW_MAX);
    receive(&receiver, 100, 100);
    assert_int_equal(receiver.taken.count, 3 * WINDOW_MAX / 2);
    assert_int_equal(receiver.seen.dead + receiver.seen.lag, 3 * WINDOW_MAX / 2);
}

static void streams_that_fill_the_window_between_them_delay_no_other(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_bad_topic, ATTEMPT_FAILED);

    receiver.limit = 1000;
    for (int i = 0; i < 8; i++) {
        make_events(*state, shop_id(*state, "bad", i), i == 0 ? 2100 : 1000);
        receive(&receiver, 4, 0);
    }
    assert_true(receiver.seen.window.count >= WINDOW_MAX);
    make_events(*state, "good", 50);
    receive(&receiver, 30, 0);
    assert_int_equal(receiver.taken.count, 50);
    receive(&receiver, 20, 100);
    assert_int_equal(receiver.seen.dead, 0);
}

static void target_that_fails_by_chance_gets_no_dead_letter_early(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_by_chance, ATTEMPT_FAILED);

    make_events(*state, "any", 20000);
    receive(&receiver, 60, 0);
    receive(&receiver, 10, 100);
    assert_true(receiver.seen.window.count > WINDOW_MAX * 3 / 4);
    assert_int_equal(receiver.seen.dead, 0);
}

static enum outcome rewind_to(struct batch *batch, void *sequence)
{
    struct subscription *subscription;
    struct verdict verdict;
    enum outcome outcome = delivery_queue_open(batch, TEXT("shop"), &subscription, &verdict);

    return outcome == OUTCOME_OK
               ? subscription_rewind(&batch->txn, subscription, *(int64_t *)sequence, &verdict)
               : outcome;
}

static void rewind_keeps_the_backlog_of_a_failing_stream(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_bad_topic, ATTEMPT_FAILED);

    make_events(*state, "bad", 3000);
    make_events(*state, "good", 10);
    receive(&receiver, 2, 0);
    assert_int_equal(receiver.taken.count, 10);
    decide(*state, rewind_to, &(int64_t){3005});
    receiver.fails = NULL;
    receive(&receiver, 10, MINUTE_MS);
    assert_int_equal(receiver.taken.count, 3016);
}

static void probe_is_the_event_that_was_only_unlucky(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_all, ATTEMPT_UNAVAILABLE);

    make_events(*state, "bad", 200);
    receive(&receiver, 1, SECOND_MS);
    make_events(*state, "good", 1);
    receiver.probing = true;
    receiver.limit = 1;
    receive(&receiver, 1, SECOND_MS);
    receiver.fails = fails_bad_topic;
    receive(&receiver, 1, 0);
    assert_int_equal(receiver.taken.count, 1);
}

static void outage_buries_nothing_and_its_backlog_goes_out_in_order(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_all, ATTEMPT_UNAVAILABLE);

    for (int i = 0; i < 30; i++) {
        make_events(*state, i % 2 ? "one" : "other", 200);
    }
    receive(&receiver, 50, HOUR_MS);
    assert_int_equal(receiver.seen.lag, 6000);

    receiver.fails = NULL;
    receiver.limit = 1;
    receive(&receiver, 1, 0);
    receiver.limit = PULL_LIMIT;
    receive(&receiver, 6000 / PULL_LIMIT, 0);
    assert_int_equal(receiver.taken.count, 6000);
    for (size_t i = 2; i < receiver.taken.count; i++) {
        assert_true(receiver.taken.at[i - 1] < receiver.taken.at[i]);
    }
}

static void outage_that_lifts_for_one_event_buries_nothing(void **state)
{
    struct receiver receiver = receiver_of(*state, fails_all, ATTEMPT_FAILED);

    make_events(*state, "any", 100);
    receive(&receiver, 50, HOUR_MS);
    receiver.fails = NULL;
    receiver.limit = 1;
    receive(&receiver, 1, 0);
    receiver.fails = fails_all;
    receiver.limit = PULL_LIMIT;
    receive(&receiver, 50, HOUR_MS);
    assert_int_equal(receiver.seen.delivered, 1);
    assert_int_equal(receiver.seen.dead, 0);
}

static void lag_has_only_the_subscriptions_own_events(void **state)
{
    struct shop *shop = *state;
    struct receiver receiver = {shop, .limit = 10};
    struct event_filter filter = {.types = ABSENT};

    make_events(shop, "other", 500);
    make_events(shop, "own", 150);
    make_events(shop, "other", 500);
    *ARENA_PUSH(&shop->arena, filter.topics) = TEXT("own");
    decide(shop, subscribe, &filter);
    receive(&receiver, 1, 0);
    assert_int_equal(receiver.seen.lag, 140);
    make_events(shop, "own", 5);
    make_events(shop, "other", 5);
    shop_pass(shop, SECOND_MS);
    assert_int_equal(shop->space.report.subscriptions[0].lag, 145);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(more_failing_events_than_the_window_holds_delay_no_other),
        SHOP_TEST(failing_stream_waits_in_the_log_while_others_are_busy),
        SHOP_TEST(one_success_is_enough_to_bury_what_keeps_failing),
        SHOP_TEST(failures_among_successes_of_one_stream_never_stop_it),
        SHOP_TEST(streams_that_fill_the_window_between_them_delay_no_other),
        SHOP_TEST(target_that_fails_by_chance_gets_no_dead_letter_early),
        SHOP_TEST(rewind_keeps_the_backlog_of_a_failing_stream),
        SHOP_TEST(probe_is_the_event_that_was_only_unlucky),
        SHOP_TEST(outage_buries_nothing_and_its_backlog_goes_out_in_order),
        SHOP_TEST(outage_that_lifts_for_one_event_buries_nothing),
        SHOP_TEST(lag_has_only_the_subscriptions_own_events),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
