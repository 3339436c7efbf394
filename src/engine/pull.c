#include "engine/pull.h"

#define PULL_BYTES_MAX (2 * MIB) /* Before the last event of one pull. */

/* Failing streams share this much of the window equally, and never take the last of it. */
#define FAILING_SHARES_MAX (WINDOW_MAX / 2)
#define FAILING_WINDOW_MAX (WINDOW_MAX - WINDOW_MAX / 8)

/* How many events may be on trial at once in the window's reserve. Every stream can fail twice. */
#define RESERVE_STEP (WINDOW_RESERVE / STREAMS_MAX / 2)

/* For how many attempts an event of a sound stream is taken to have been unlucky. */
#define UNLUCKY_ATTEMPTS_MAX 8

/* One pull, under way. */
struct taking {
    struct batch *batch;
    struct subscription *subscription;
    struct pull pull;
    delivery_vector *deliveries;
    struct event_log_reader reader;
    size_t bytes;
    bool moved; /* A cursor has. */
    bool more;  /* A read of the log ran out of budget. */
};

static int64_t room_of(const struct taking *taking)
{
    return taking->bytes < PULL_BYTES_MAX && !taking->batch->failed
               ? taking->pull.limit - (int64_t)taking->deliveries->count
               : 0;
}

static bool is_for_others(const struct taking *taking, int64_t stream_id)
{
    return taking->pull.wanted != NULL && stream_id != ABSENT &&
           !event_stream_matches(stream_id, taking->pull.wanted) &&
           event_stream_matches(stream_id, &taking->subscription->filter);
}

static bool may_lease(const struct taking *taking, const struct unacked *unacked)
{
    return subscription_is_ready(&taking->batch->txn, taking->subscription, unacked) &&
           !is_for_others(taking, unacked->stream_id);
}

static void lease(struct taking *taking, struct unacked *unacked, const struct event *event)
{
    struct txn *txn = &taking->batch->txn;

    unacked->stream_id = event_stream(event); /* Format 1 did not store it. */
    subscription_lease(txn, taking->subscription, unacked, taking->pull.lease_ms);
    *ARENA_PUSH(&txn->arena, *taking->deliveries) =
        (struct delivery){*event, unacked->lease, unacked->attempts,
                          subscription_is_suspect(taking->subscription, unacked)};
    taking->bytes += event->snapshot.size;
}

/* From the window */

enum sort {
    SOUND_UNTRIED = 1,
    SOUND_RETRY = 2,
    SUSPECT_UNTRIED = 4,
    SUSPECT_RETRY = 8,
};

static enum sort sort_of(const struct subscription *subscription, const struct unacked *unacked)
{
    if (subscription_is_suspect(subscription, unacked)) {
        return subscription_is_untried(unacked) ? SUSPECT_UNTRIED : SUSPECT_RETRY;
    }
    return subscription_is_untried(unacked) ? SOUND_UNTRIED : SOUND_RETRY;
}

static void read_and_lease(struct taking *taking, struct unacked *unacked)
{
    struct event event;

    if (delivery_queue_read_event(taking->batch, taking->subscription, unacked, &taking->reader,
                                  &event)) {
        lease(taking, unacked, &event);
    }
}

/* Lease up to `limit` events of these sorts, from the oldest as far as `last`. Returns how many. */
static int64_t take_from_window(struct taking *taking, unsigned sorts, int64_t limit, int64_t last)
{
    struct subscription *subscription = taking->subscription;
    int64_t taken = 0;

    for (size_t i = 0; i < subscription->window.count && taken < limit && room_of(taking) > 0;
         i++) {
        struct unacked *unacked = &subscription->window.at[i];
        if (unacked->sequence <= last && may_lease(taking, unacked) &&
            (sort_of(subscription, unacked) & sorts)) {
            read_and_lease(taking, unacked);
            taken++;
        }
    }
    return taken;
}

static void take_suspects(struct taking *taking, int64_t limit)
{
    const struct subscription *subscription = taking->subscription;
    int64_t allowed = taking->pull.suspects_max;

    for (size_t i = 0; i < subscription->window.count; i++) {
        const struct unacked *unacked = &subscription->window.at[i];
        allowed -= unacked->lease != 0 && subscription_is_suspect(subscription, unacked);
    }
    limit = MIN(limit, allowed);
    limit -= take_from_window(taking, SUSPECT_UNTRIED, limit, INT64_MAX);
    take_from_window(taking, SUSPECT_RETRY, limit, INT64_MAX);
}

/* The higher, the better its chance. Among those that have not been tried the newest is best, since
 * a run of bad ones may have ended. The rest take turns. */
static int64_t chance_of(const struct subscription *subscription, const struct unacked *unacked)
{
    if (sort_of(subscription, unacked) == SOUND_RETRY && unacked->attempts < UNLUCKY_ATTEMPTS_MAX) {
        return INT64_MAX - unacked->attempts;
    }
    return subscription_is_untried(unacked) ? unacked->sequence : -unacked->until_ms;
}

static void take_probe(struct taking *taking)
{
    struct subscription *subscription = taking->subscription;
    struct unacked *best = NULL;

    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        if (may_lease(taking, unacked) &&
            (best == NULL || chance_of(subscription, unacked) > chance_of(subscription, best))) {
            best = unacked;
        }
    }
    if (best != NULL && room_of(taking) > 0) {
        read_and_lease(taking, best);
    }
}

/* From the log */

/* One read of the log, for some of the streams that are set aside and perhaps for all the rest. */
struct reading {
    struct taking *taking;
    uint64_t streams; /* A bit for each, by its place in the subscription. */
    bool takes_the_rest;
    int64_t room; /* In the window. */
};

_Static_assert(STREAMS_MAX <= 64, "each stream has a bit");

static bool reads(const struct reading *reading, const struct stream *stream)
{
    return stream ? reading->streams >> (stream - reading->taking->subscription->streams.at) & 1
                  : reading->takes_the_rest;
}

static bool has_room(const struct reading *reading)
{
    return reading->room > 0 && (!reading->takes_the_rest || room_of(reading->taking) > 0);
}

/* The event's place in the window, if it has one or this read is to give it one. */
static struct unacked *admit(struct reading *reading, const struct event *event)
{
    struct subscription *subscription = reading->taking->subscription;
    struct txn *txn = &reading->taking->batch->txn;
    int64_t stream_id = event_stream(event);

    if (!stream_awaits(subscription, event)) {
        return subscription_find(subscription, event->sequence);
    }
    if (reading->takes_the_rest && is_for_others(reading->taking, stream_id)) {
        stream_set_aside(txn, subscription, stream_id, event->sequence - 1);
    }
    if (!reads(reading, stream_find(subscription, stream_id))) {
        return NULL;
    }
    reading->room--;
    return subscription_take(txn, subscription, event);
}

static bool visit(void *context, struct event *event)
{
    struct reading *reading = context;
    struct taking *taking = reading->taking;
    struct subscription *subscription = taking->subscription;

    subscription_count(subscription, event);
    struct unacked *unacked =
        event_matches(event, &subscription->filter) ? admit(reading, event) : NULL;
    if (unacked != NULL && reading->takes_the_rest && may_lease(taking, unacked) &&
        !subscription_is_suspect(subscription, unacked)) {
        event_log_decode(taking->batch, event);
        lease(taking, unacked, event);
    }
    return has_room(reading);
}

/* The event after which the read begins. */
static int64_t start_of(const struct reading *reading)
{
    const struct subscription *subscription = reading->taking->subscription;
    int64_t after = reading->takes_the_rest ? subscription->cursor : INT64_MAX;

    for (size_t i = 0; i < subscription->streams.count; i++) {
        const struct stream *stream = &subscription->streams.at[i];
        after = reads(reading, stream) ? MIN(after, stream->cursor) : after;
    }
    return after;
}

static void read_log(struct reading *reading)
{
    struct taking *taking = reading->taking;
    struct subscription *subscription = taking->subscription;
    int64_t after = start_of(reading), end = taking->batch->txn.totals.events_made;

    if (after >= end || !has_room(reading)) {
        return;
    }
    int64_t reached = event_log_visit(taking->batch, after, visit, reading);
    for (size_t i = 0; i < subscription->streams.count; i++) {
        struct stream *stream = &subscription->streams.at[i];
        stream->cursor = MAX(stream->cursor, reads(reading, stream) ? reached : 0);
    }
    subscription->cursor = MAX(subscription->cursor, reading->takes_the_rest ? reached : 0);
    taking->moved = true;
    taking->more |= reached < end;
}

/* The room below `limit`, or else as much of the reserve as makes `on_trial` up to a step. */
static int64_t window_room(const struct subscription *subscription, int64_t limit, int64_t on_trial)
{
    int64_t count = (int64_t)subscription->window.count;

    return MAX(limit - count, MIN(RESERVE_STEP - on_trial, WINDOW_MAX + WINDOW_RESERVE - count));
}

/* A window that is full of failures must not keep out the event that would succeed. */
static int64_t room_for_sound(const struct subscription *subscription)
{
    int64_t on_trial = 0;

    for (size_t i = 0; i < subscription->window.count && on_trial < RESERVE_STEP; i++) {
        on_trial += sort_of(subscription, &subscription->window.at[i]) == SOUND_UNTRIED;
    }
    return window_room(subscription, WINDOW_MAX, on_trial);
}

/* Lease events of these sorts, and those in the log that are not of a failing stream. One stream
 * may have reached the window ahead of another, so the log sets the order as far as it is read. */
static void take_sound(struct taking *taking, unsigned sorts)
{
    const struct subscription *subscription = taking->subscription;
    struct reading reading = {taking, 0, true, room_for_sound(subscription)};

    for (size_t i = 0; i < subscription->streams.count; i++) {
        const struct stream *stream = &subscription->streams.at[i];
        bool is_sound = !stream_is_failing(stream) && !is_for_others(taking, stream->id);
        reading.streams |= (uint64_t)is_sound << i;
    }
    take_from_window(taking, sorts, INT64_MAX, reading.room > 0 ? start_of(&reading) : INT64_MAX);
    read_log(&reading);
}

/* Move the next events of the failing streams into the window, without leasing them. */
static void admit_failing(struct taking *taking)
{
    const struct subscription *subscription = taking->subscription;
    struct reading reading = {taking, 0, false, WINDOW_MAX};
    int64_t failing = stream_count_failing(subscription);

    for (size_t i = 0; i < subscription->streams.count && failing > 0; i++) {
        const struct stream *stream = &subscription->streams.at[i];
        if (!stream_is_failing(stream)) {
            continue;
        }
        int64_t run = stream_run(subscription, stream);
        int64_t room = MIN(FAILING_SHARES_MAX / failing - run,
                           window_room(subscription, FAILING_WINDOW_MAX, run));
        if (room > 0) {
            reading.streams |= UINT64_C(1) << i;
            reading.room = MIN(reading.room, room);
        }
    }
    read_log(&reading);
}

static void take_all(struct taking *taking)
{
    int64_t limit = taking->pull.limit;

    admit_failing(taking);
    if (taking->pull.probing) {
        take_sound(taking, SOUND_UNTRIED);
        take_probe(taking);
    } else {
        take_suspects(taking, (limit + 1) / 2);
        take_sound(taking, SOUND_UNTRIED | SOUND_RETRY);
        take_suspects(taking, limit);
    }
}

enum outcome pull_events(struct batch *batch, struct subscription *subscription, struct pull pull,
                         delivery_vector *deliveries)
{
    struct taking taking = {batch, subscription, pull, .deliveries = deliveries};

    *deliveries = (delivery_vector){0};
    if (subscription->paused) {
        return OUTCOME_WAITING;
    }
    if (subscription_cursor_min(subscription) < batch->txn.totals.events_made) {
        subscription_make_room(subscription);
        delivery_queue_bury(batch, subscription);
    }
    take_all(&taking);
    if (deliveries->count > 0 || taking.moved) {
        subscription_save(&batch->txn, subscription);
    }
    if (deliveries->count > 0) {
        txn_notify(&batch->txn, TEXT_ABSENT); /* Other workers must watch these leases end. */
    }
    return deliveries->count > 0 || taking.more ? OUTCOME_OK : OUTCOME_WAITING;
}

int64_t pull_recheck_ms(const struct batch *batch, const struct subscription *subscription)
{
    int64_t next_ms = subscription_next_ms(&batch->txn, subscription);

    return next_ms == NEVER ? 0 : MAX(next_ms - batch->txn.now_ms, 1);
}
