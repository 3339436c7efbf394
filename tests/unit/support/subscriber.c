#include "support/subscriber.h"

#include <stdlib.h>

#include "base/memory.h"

int subscriber_set_up(void **state)
{
    struct subscriber *subscriber = *state = memory_new(sizeof *subscriber);

    subscriber->txn.now_ms = INT64_C(1790000000000);
    subscriber->txn.token = UINT64_C(0x123456789abcdef1);
    subscriber->txn.retention = (struct retention){DAY_MS, DAY_MS};
    assert_int_equal(subscriber_put(subscriber, subscriber_put_of("shop")), OUTCOME_CREATED);
    subscriber->subscription = txn_get(&subscriber->txn, &subscription_kind, TEXT("shop"));
    return 0;
}

int subscriber_tear_down(void **state)
{
    struct subscriber *subscriber = *state;

    txn_free(&subscriber->txn);
    free(subscriber);
    return 0;
}

struct subscription_put subscriber_put_of(const char *name)
{
    return (struct subscription_put){.name = text_of(name),
                                     .filter.types = ABSENT,
                                     .from = FROM_NOW,
                                     .max_attempts = SUBSCRIBER_ATTEMPTS,
                                     .backoff_ms = SECOND_MS};
}

enum outcome subscriber_put(struct subscriber *subscriber, struct subscription_put put)
{
    struct record *record = txn_record(&subscriber->txn, &subscription_kind, put.name);

    record->loaded = true; /* What the txn lacks does not exist. */
    return subscription_put(&subscriber->txn, &put, &(struct verdict){0});
}

int64_t subscriber_emit(struct subscriber *subscriber, const char *topic)
{
    int64_t sequence = ++subscriber->txn.totals.events_made;

    *ARENA_PUSH(&subscriber->txn.arena, subscriber->log) =
        (struct event){.sequence = sequence, .type = EVENT_TASK_DUE, .topic = text_of(topic)};
    return sequence;
}

int64_t subscriber_take(struct subscriber *subscriber, const char *topic)
{
    struct subscription *subscription = subscriber->subscription;
    int64_t sequence = subscriber_emit(subscriber, topic);
    const struct event *event = &subscriber->log.at[sequence - 1];

    subscription_count(subscription, event);
    subscription_take(&subscriber->txn, subscription, event);
    subscription->cursor = sequence;
    for (size_t i = 0; i < subscription->streams.count; i++) {
        subscription->streams.at[i].cursor = sequence;
    }
    return sequence;
}

struct unacked *subscriber_unacked(struct subscriber *subscriber, int64_t sequence)
{
    struct unacked *unacked = subscription_find(subscriber->subscription, sequence);

    assert_non_null(unacked);
    return unacked;
}

struct attempt subscriber_lease(struct subscriber *subscriber, int64_t sequence)
{
    struct unacked *unacked = subscriber_unacked(subscriber, sequence);

    subscription_lease(&subscriber->txn, subscriber->subscription, unacked, SUBSCRIBER_LEASE_MS);
    return (struct attempt){.sequence = sequence, .lease = unacked->lease, .delay_ms = ABSENT};
}

struct attempt subscriber_report(struct subscriber *subscriber, struct attempt attempt,
                                 enum attempt_result result)
{
    attempt.result = result;
    subscription_report(&subscriber->txn, subscriber->subscription, &attempt, 1);
    return attempt;
}

struct attempt subscriber_try(struct subscriber *subscriber, int64_t sequence,
                              enum attempt_result result)
{
    return subscriber_report(subscriber, subscriber_lease(subscriber, sequence), result);
}

void subscriber_pass(struct subscriber *subscriber, int64_t duration_ms)
{
    subscriber->txn.now_ms += duration_ms;
    subscription_settle(&subscriber->txn, &subscriber->subscription->record);
}
