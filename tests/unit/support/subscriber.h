/* One subscription in a txn of its own, with no engine or store. The test plays the event log and
 * the target. Events are named by their sequence numbers. */
#ifndef LAPSE_SUPPORT_SUBSCRIBER_H
#define LAPSE_SUPPORT_SUBSCRIBER_H

#include "core/subscription/dead_letter.h"
#include "support/check.h"

#define SUBSCRIBER_ATTEMPTS 3
#define SUBSCRIBER_LEASE_MS MINUTE_MS

struct subscriber {
    struct txn txn;
    struct subscription *subscription; /* "shop", a pull subscription to all events. */
    VECTOR_OF(struct event) log;
};

/* A cmocka test whose state is a subscriber. */
#define SUBSCRIBER_TEST(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, subscriber_set_up, subscriber_tear_down)

int subscriber_set_up(void **state);
int subscriber_tear_down(void **state);

/* An input, to adjust before putting. */
struct subscription_put subscriber_put_of(const char *name);
enum outcome subscriber_put(struct subscriber *subscriber, struct subscription_put put);

/* Add an event to the log. */
int64_t subscriber_emit(struct subscriber *subscriber, const char *topic);

/* The same, and move it into the window. Every earlier event must have been taken. */
int64_t subscriber_take(struct subscriber *subscriber, const char *topic);

/* Lease an event of the window, whether or not it is ready. The attempt has no result yet. */
struct attempt subscriber_lease(struct subscriber *subscriber, int64_t sequence);

/* Both return the attempt as the rule left it. subscriber_try() leases and reports. */
struct attempt subscriber_report(struct subscriber *subscriber, struct attempt attempt,
                                 enum attempt_result result);
struct attempt subscriber_try(struct subscriber *subscriber, int64_t sequence,
                              enum attempt_result result);

/* Move the clock, either way, and settle the subscription. */
void subscriber_pass(struct subscriber *subscriber, int64_t duration_ms);

/* An event that must be in the window. */
struct unacked *subscriber_unacked(struct subscriber *subscriber, int64_t sequence);

#endif
