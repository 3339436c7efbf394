#include "support/request.h"

static void pages_of_any_size_give_every_event_once(void **state)
{
    struct shop *shop = *state;

    for (int i = 1; i <= 3000; i++) {
        ask_task(shop, task_of(shop_id(shop, "t", i), 0));
        if (i < 20 || i == 3000) {
            shop_run(shop);
        }
    }
    for (int64_t after = 0, limit = 1; after < 3000; limit += 7) {
        struct request *read = ask_events(shop, after, limit);
        assert_outcome(read, OK);
        assert_int_equal(read->page.events.count, MIN(limit, 3000 - after));
        for (size_t i = 0; i < read->page.events.count; i++) {
            const struct event *event = &read->page.events.at[i];
            assert_int_equal(event->sequence, ++after);
            assert_text_equal(event->subject->id, text_of(shop_id(shop, "t", after)));
        }
        assert_int_equal(read->page.next, after);
    }
}

static void event_shows_its_subject_as_it_was_then(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_pay(shop, "a", "t", PRICE);
    struct request *read = ask_events(shop, 0, 10);
    assert_outcome(read, OK);
    assert_int_equal(read->page.events.count, 2);
    assert_int_equal(((const struct order *)read->page.events.at[0].subject)->state, ORDER_PENDING);
    assert_int_equal(((const struct order *)read->page.events.at[1].subject)->state, ORDER_PAID);
}

static void cursor_past_retention_is_told_where_to_resume(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("old", 0)), CREATED);
    shop_advance(shop, DAY_MS);
    assert_outcome(ask_task(shop, task_of("new", 0)), CREATED);
    shop_pass(shop, SHOP_RETENTION_MS - DAY_MS);

    struct request *stale = ask_events(shop, 0, 10);
    assert_outcome(stale, CURSOR_TOO_OLD);
    struct request *resumed = ask_events(shop, stale->page.next, 10);
    assert_outcome(resumed, OK);
    assert_int_equal(resumed->page.events.count, 1);
    assert_text_equal(resumed->page.events.at[0].subject->id, TEXT("new"));
}

static void cursor_past_the_end_is_told_the_end(void **state)
{
    struct shop *shop = *state;

    assert_outcome(ask_task(shop, task_of("a", 0)), CREATED);
    assert_outcome(ask_events(shop, 1, 10), OK);
    struct request *ahead = ask_next_event(shop, 2, MINUTE_MS);
    assert_outcome(ahead, CURSOR_AHEAD);
    assert_int_equal(ahead->page.next, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(pages_of_any_size_give_every_event_once),
        SHOP_TEST(event_shows_its_subject_as_it_was_then),
        SHOP_TEST(cursor_past_retention_is_told_where_to_resume),
        SHOP_TEST(cursor_past_the_end_is_told_the_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
