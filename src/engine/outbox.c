#include "engine/outbox.h"

#include "core/limits.h"
#include "engine/feed.h"

#define PULL_BYTES_MAX    (2 * MIB)        /* Before the last event of one pull. */
#define REPLAY_WINDOW_MAX (WINDOW_MAX / 2) /* A replay leaves room for new events. */

static struct dead_letter *load_letter(struct batch *batch, const struct subscription *subscription,
                                       int64_t sequence)
{
    struct record *letter = ledger_slot(&batch->ledger, RECORD_DEAD_LETTER,
                                        dead_letter_id(&batch->ledger, subscription, sequence));

    batch_apply(batch, NULL, letter);
    return (struct dead_letter *)letter;
}

/* False if the batch has failed. */
static bool read_event(struct batch *batch, const struct subscription *subscription,
                       const struct unacked *unacked, struct feed_reader *reader,
                       struct event *event)
{
    if (!unacked->replayed) {
        return feed_find(batch, reader, unacked->sequence, event);
    }
    const struct dead_letter *letter = load_letter(batch, subscription, unacked->sequence);
    if (!letter->record.exists && !batch->failed) {
        batch_damaged(batch, "dead letters");
    }
    *event = letter->event;
    return !batch->failed;
}

static void bury(struct batch *batch, struct subscription *subscription)
{
    struct feed_reader reader = {0};
    size_t buried = 0;

    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        struct event event;
        if (subscription_is_doomed(subscription, unacked) &&
            (buried == 0 || !ledger_is_full(&batch->ledger)) &&
            read_event(batch, subscription, unacked, &reader, &event)) {
            dead_letter_write(&batch->ledger, subscription, unacked,
                              load_letter(batch, subscription, unacked->sequence), &event);
            buried++;
        }
    }
    if (buried > 0) {
        subscription_save(&batch->ledger, subscription);
        ledger_stir(&batch->ledger, TEXT_ABSENT);
    }
}

static void go_on_replaying(struct batch *batch, struct subscription *subscription)
{
    struct ledger *ledger = &batch->ledger;

    if (subscription->replay_next >= subscription->replay_end ||
        subscription->window.count >= REPLAY_WINDOW_MAX) {
        return;
    }
    struct store_range range = {
        .from = dead_letter_id(ledger, subscription, subscription->replay_next),
        .to = dead_letter_id(ledger, subscription, subscription->replay_end),
        .rows_max = REPLAY_WINDOW_MAX - subscription->window.count,
        .bytes_max = PULL_BYTES_MAX,
    };
    struct batch_scan scan = batch_scan(batch, RECORD_DEAD_LETTER, range);
    for (size_t i = 0; i < scan.records.count; i++) {
        dead_letter_replay(ledger, subscription, (struct dead_letter *)scan.records.at[i]);
    }
    subscription->replay_next =
        scan.reached.at ? key_number(scan.reached) + 1 : subscription->replay_end;
    subscription_save(ledger, subscription);
    ledger_stir(&batch->ledger, TEXT_ABSENT);
}

enum outcome outbox_open(struct batch *batch, struct text name, struct subscription **subscription,
                         struct verdict *verdict)
{
    *subscription = record_open(&batch->ledger, RECORD_SUBSCRIPTION, name);
    enum outcome outcome = record_found(&batch->ledger, &(*subscription)->record, verdict);

    if (outcome == OUTCOME_OK) {
        bury(batch, *subscription);
        go_on_replaying(batch, *subscription);
    }
    return outcome;
}

/* One pull, under way. */
struct taking {
    struct batch *batch;
    struct subscription *subscription;
    struct outbox_pull pull;
    delivery_vector *deliveries;
    size_t bytes;
};

static int64_t room_of(const struct taking *taking)
{
    return taking->bytes < PULL_BYTES_MAX ? taking->pull.limit - (int64_t)taking->deliveries->count
                                          : 0;
}

static void take(struct taking *taking, struct unacked *unacked, const struct event *event)
{
    struct ledger *ledger = &taking->batch->ledger;

    subscription_lease(ledger, taking->subscription, unacked, taking->pull.lease_ms);
    *ARENA_PUSH(&ledger->arena, *taking->deliveries) =
        (struct delivery){*event, unacked->lease, unacked->attempts};
    taking->bytes += event->snapshot.size;
}

static void take_retries(struct taking *taking)
{
    struct subscription *subscription = taking->subscription;
    struct feed_reader reader = {0};

    for (size_t i = 0; i < subscription->window.count && room_of(taking) > 0; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        struct event event;
        if (subscription_is_ready(&taking->batch->ledger, subscription, unacked) &&
            read_event(taking->batch, subscription, unacked, &reader, &event)) {
            take(taking, unacked, &event);
        }
    }
}

static int64_t window_room(const struct subscription *subscription)
{
    return WINDOW_MAX - (int64_t)subscription->window.count;
}

static void take_fresh(struct taking *taking)
{
    struct subscription *subscription = taking->subscription;
    struct ledger *ledger = &taking->batch->ledger;
    struct feed_query query = {subscription->cursor,
                               MIN(room_of(taking), window_room(subscription)),
                               subscription->filter};
    struct feed_page page;

    if (query.limit <= 0 || feed_read(taking->batch, &query, &page) != OUTCOME_OK) {
        return;
    }
    for (size_t i = 0; i < page.events.count; i++) {
        struct unacked *unacked =
            subscription_admit(ledger, subscription, page.events.at[i].sequence);
        if (subscription_is_ready(ledger, subscription, unacked)) {
            take(taking, unacked, &page.events.at[i]);
        }
    }
    subscription->cursor = page.next;
}

enum outcome outbox_pull(struct batch *batch, struct subscription *subscription,
                         struct outbox_pull pull, delivery_vector *deliveries)
{
    struct taking taking = {batch, subscription, pull, deliveries, 0};
    int64_t cursor = subscription->cursor;

    *deliveries = (delivery_vector){0};
    if (subscription->paused) {
        return OUTCOME_WAITING;
    }
    if (pull.fresh_first) {
        take_fresh(&taking);
        take_retries(&taking);
    } else {
        take_retries(&taking);
        take_fresh(&taking);
    }
    if (deliveries->count > 0 || subscription->cursor != cursor) {
        subscription_save(&batch->ledger, subscription);
    }
    if (deliveries->count > 0) {
        ledger_stir(&batch->ledger, TEXT_ABSENT); /* Other workers must watch these leases end. */
    }
    bool more =
        subscription->cursor < batch->ledger.totals.events_made && window_room(subscription) > 0;
    return deliveries->count > 0 || more ? OUTCOME_OK : OUTCOME_WAITING;
}

int64_t outbox_recheck_ms(const struct batch *batch, const struct subscription *subscription)
{
    int64_t next_ms = subscription_next_ms(subscription);

    return next_ms == NEVER ? 0 : MAX(next_ms - batch->ledger.now_ms, 1);
}

void outbox_report(struct batch *batch, struct subscription *subscription, struct attempt *attempts,
                   size_t count)
{
    subscription_report(&batch->ledger, subscription, attempts, count);
    bury(batch, subscription);
    ledger_stir(&batch->ledger, TEXT_ABSENT);
}

enum outcome outbox_replay(struct batch *batch, struct subscription *subscription, int64_t sequence,
                           struct verdict *verdict)
{
    if (sequence == ABSENT) {
        subscription->replay_next = 1;
        subscription->replay_end = batch->ledger.totals.events_made + 1;
        go_on_replaying(batch, subscription);
    } else {
        struct dead_letter *letter = load_letter(batch, subscription, sequence);
        if (!letter->record.exists) {
            verdict->advice = "The subscription has no dead letter with this sequence.";
            return OUTCOME_NOT_FOUND;
        }
        if (window_room(subscription) <= 0) {
            return OUTCOME_WINDOW_FULL;
        }
        dead_letter_replay(&batch->ledger, subscription, letter);
    }
    subscription_save(&batch->ledger, subscription);
    ledger_stir(&batch->ledger, TEXT_ABSENT);
    return OUTCOME_OK;
}

void outbox_pause(struct batch *batch, struct subscription *subscription, bool paused)
{
    if (subscription->paused != paused) {
        subscription->paused = paused;
        subscription_save(&batch->ledger, subscription);
        ledger_stir(&batch->ledger, TEXT_ABSENT);
    }
}

record_vector outbox_all(struct batch *batch)
{
    struct store_range all = {TEXT(""), TEXT_ABSENT, false, SIZE_MAX, SIZE_MAX};

    if (batch->ledger.totals.subscriptions == 0) {
        return (record_vector){0};
    }
    return batch_scan(batch, RECORD_SUBSCRIPTION, all).records;
}

int64_t outbox_floor(struct batch *batch)
{
    record_vector all = outbox_all(batch);
    int64_t floor = INT64_MAX;

    for (size_t i = 0; i < all.count; i++) {
        floor = MIN(floor, subscription_floor((struct subscription *)all.at[i]));
    }
    return floor;
}
