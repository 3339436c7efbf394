#include "support/subscriber.h"

static struct dead_letter *letter_of(struct subscriber *shop, int64_t sequence)
{
    struct dead_letter *letter = txn_record(
        &shop->txn, &dead_letter_kind, dead_letter_id(&shop->txn, shop->subscription, sequence));

    letter->record.loaded = true;
    return letter;
}

/* Fail an event of the window for good. */
static struct dead_letter *give_up_on(struct subscriber *shop, int64_t sequence, const char *error)
{
    struct dead_letter *letter = letter_of(shop, sequence);
    struct attempt attempt = subscriber_lease(shop, sequence);

    attempt.error = text_of(error);
    subscriber_report(shop, attempt, ATTEMPT_GONE);
    dead_letter_write(&shop->txn, shop->subscription, subscriber_unacked(shop, sequence), letter,
                      &shop->log.at[sequence - 1]);
    subscription_save(&shop->txn, shop->subscription);
    return letter;
}

static struct dead_letter *new_letter(struct subscriber *shop)
{
    return give_up_on(shop, subscriber_take(shop, "a"), "first");
}

static void replay(struct subscriber *shop, struct dead_letter *letter)
{
    dead_letter_replay(&shop->txn, shop->subscription, letter);
}

static bool outlives(struct subscriber *shop, struct dead_letter *letter, int64_t duration_ms)
{
    shop->txn.now_ms += duration_ms;
    dead_letter_kind.prune(&shop->txn, &letter->record);
    return letter->record.exists;
}

static void dead_letter_frees_the_window_and_the_log(void **state)
{
    struct subscriber *shop = *state;
    const struct dead_letter *letter = new_letter(shop);

    assert_int_equal(letter->event.sequence, 1);
    assert_int_equal(letter->attempts, 1);
    assert_text_equal(letter->error, TEXT("first"));
    assert_int_equal(shop->subscription->dead, 1);
    assert_int_equal(shop->subscription->lag, 0);
    assert_int_equal(subscription_floor(shop->subscription), 2);
}

static void repeated_replay_adds_the_event_once_with_all_its_attempts(void **state)
{
    struct subscriber *shop = *state;
    struct dead_letter *letter = new_letter(shop);

    subscriber_take(shop, "a");
    replay(shop, letter);
    replay(shop, letter);
    assert_int_equal(shop->subscription->dead, 0);
    assert_int_equal(shop->subscription->window.count, 2);
    assert_int_equal(subscriber_unacked(shop, 1)->failures, 0);
    assert_int_equal(subscription_floor(shop->subscription), 2);
}

static void replay_that_succeeds_deletes_the_letter(void **state)
{
    struct subscriber *shop = *state;
    struct dead_letter *letter = new_letter(shop);

    replay(shop, letter);
    assert_true(letter->record.exists);
    subscriber_try(shop, 1, ATTEMPT_DELIVERED);
    assert_false(letter->record.exists);
    assert_int_equal(shop->subscription->dead, 0);
}

static void replay_that_fails_is_dead_again_for_a_whole_retention(void **state)
{
    struct subscriber *shop = *state;
    struct dead_letter *letter = new_letter(shop);

    subscriber_pass(shop, HOUR_MS);
    replay(shop, letter);
    give_up_on(shop, 1, "second");
    assert_text_equal(letter->error, TEXT("second"));
    assert_int_equal(shop->subscription->dead, 1);
    assert_true(outlives(shop, letter, shop->txn.retention.ms - 1));
    assert_false(outlives(shop, letter, 1));
    assert_false(outlives(shop, letter, 1));
    assert_int_equal(shop->subscription->dead, 0);
}

static void event_that_dies_again_after_a_rewind_is_counted_once(void **state)
{
    struct subscriber *shop = *state;

    new_letter(shop);
    subscription_rewind(&shop->txn, shop->subscription, 1, &(struct verdict){0});
    subscription_take(&shop->txn, shop->subscription, &shop->log.at[0]);
    give_up_on(shop, 1, "second");
    assert_int_equal(shop->subscription->dead, 1);
}

static void letter_that_is_being_replayed_outlives_a_rewind_and_its_retention(void **state)
{
    struct subscriber *shop = *state;
    struct dead_letter *letter = new_letter(shop);

    replay(shop, letter);
    subscription_rewind(&shop->txn, shop->subscription, 1, &(struct verdict){0});
    assert_true(subscriber_unacked(shop, 1)->replayed);
    assert_true(outlives(shop, letter, 2 * shop->txn.retention.ms));
}

static void new_subscription_of_the_same_name_has_none_of_the_old_letters(void **state)
{
    struct subscriber *shop = *state;
    struct dead_letter *letter = new_letter(shop), *replayed = new_letter(shop);

    replay(shop, replayed);
    shop->subscription->epoch++; /* As if it had been deleted, and made again in a later batch. */
    shop->subscription->dead = 0;
    assert_false(letter_of(shop, 1)->record.exists);
    assert_false(outlives(shop, letter, shop->txn.retention.ms));
    assert_false(outlives(shop, replayed, 0));
    assert_int_equal(shop->subscription->dead, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBSCRIBER_TEST(dead_letter_frees_the_window_and_the_log),
        SUBSCRIBER_TEST(repeated_replay_adds_the_event_once_with_all_its_attempts),
        SUBSCRIBER_TEST(replay_that_succeeds_deletes_the_letter),
        SUBSCRIBER_TEST(replay_that_fails_is_dead_again_for_a_whole_retention),
        SUBSCRIBER_TEST(event_that_dies_again_after_a_rewind_is_counted_once),
        SUBSCRIBER_TEST(letter_that_is_being_replayed_outlives_a_rewind_and_its_retention),
        SUBSCRIBER_TEST(new_subscription_of_the_same_name_has_none_of_the_old_letters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
