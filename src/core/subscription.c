#include "core/subscription.h"

#include "base/codec.h"
#include "base/random.h"
#include "core/kinds.h"
#include "core/limits.h"

/* When this many events in a row fail at their first attempt, it is the target that is broken. */
#define FIRST_FAILURES_OF_AN_OUTAGE 3

const char *const subscription_from_names[] = {"now", "start", NULL};

static void measure_lag(const struct ledger *ledger, struct subscription *subscription)
{
    subscription->lag = subscription_lag(&ledger->totals, subscription->cursor,
                                         (int64_t)subscription->window.count);
}

void subscription_save(struct ledger *ledger, struct subscription *subscription)
{
    size_t kept = 0;

    for (size_t i = 0; i < subscription->window.count; i++) {
        if (!subscription->window.at[i].gone) {
            subscription->window.at[kept++] = subscription->window.at[i];
        }
    }
    subscription->window.count = kept;
    subscription->saved_at_ms = ledger->now_ms;
    measure_lag(ledger, subscription);
    ledger_save(ledger, &subscription->record);
}

enum outcome subscription_put(struct ledger *ledger, const struct subscription_put *put,
                              struct verdict *verdict)
{
    if (!text_is_name(put->name)) {
        return verdict_invalid(verdict, "name", "must be " NAME_RULE);
    }
    struct subscription *subscription = record_open(ledger, RECORD_SUBSCRIPTION, put->name);
    if (!ledger_ready(ledger)) {
        return OUTCOME_UNDECIDED;
    }
    bool created = !subscription->record.exists;
    if (created && ledger->totals.subscriptions == SUBSCRIPTIONS_MAX) {
        return OUTCOME_TOO_MANY_SUBSCRIPTIONS;
    }
    if (subscription->target.at != NULL && put->target.at == NULL) {
        return OUTCOME_PUSH_SUBSCRIPTION;
    }
    if (created) {
        ledger->totals.subscriptions++;
        subscription->epoch = subscription->leases_made = (int64_t)(ledger->token >> 40);
        subscription->last_error_at_ms = ABSENT;
        subscription->cursor =
            put->from == FROM_START ? ledger->totals.events_pruned : ledger->totals.events_made;
    }
    subscription->target = put->target;
    subscription->filter = put->filter;
    subscription->max_attempts = number_or(put->max_attempts, MAX_ATTEMPTS_DEFAULT);
    subscription->backoff_ms = number_or(put->backoff_ms, BACKOFF_MS_DEFAULT);
    subscription_save(ledger, subscription);
    verdict->record = &subscription->record;
    return created ? OUTCOME_CREATED : OUTCOME_OK;
}

/* Its dead letters are out of reach from here on, and go at the end of their retention. */
void subscription_delete(struct ledger *ledger, struct subscription *subscription)
{
    ledger->totals.subscriptions--;
    ledger_delete(ledger, &subscription->record);
}

enum outcome subscription_rewind(struct ledger *ledger, struct subscription *subscription,
                                 int64_t sequence, struct verdict *verdict)
{
    if (sequence <= ledger->totals.events_pruned) {
        return OUTCOME_CURSOR_TOO_OLD;
    }
    if (sequence > ledger->totals.events_made + 1) {
        return verdict_invalid(verdict, "sequence", "is past the end of the event log");
    }
    bool skipping = sequence > subscription->cursor + 1;
    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        unacked->gone = !unacked->replayed && (skipping || unacked->sequence >= sequence);
    }
    subscription->cursor = sequence - 1;
    subscription_save(ledger, subscription);
    return OUTCOME_OK;
}

/* The index of the first event in the window whose number is at least `sequence`. */
static size_t place_of(const struct subscription *subscription, int64_t sequence)
{
    size_t low = 0, high = subscription->window.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (subscription->window.at[middle].sequence < sequence) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct unacked *subscription_admit(struct ledger *ledger, struct subscription *subscription,
                                   int64_t sequence)
{
    size_t place = place_of(subscription, sequence), count = subscription->window.count;

    if (place == count || subscription->window.at[place].sequence != sequence) {
        (void)ARENA_PUSH(&ledger->arena, subscription->window);
        struct unacked *unacked = &subscription->window.at[place];
        memmove(unacked + 1, unacked, (count - place) * sizeof *unacked);
        *unacked = (struct unacked){.sequence = sequence, .delivered_then = ABSENT};
    }
    return &subscription->window.at[place];
}

bool subscription_is_doomed(const struct subscription *subscription, const struct unacked *unacked)
{
    return unacked->lease == 0 && unacked->failures >= subscription->max_attempts;
}

bool subscription_is_ready(const struct ledger *ledger, const struct subscription *subscription,
                           const struct unacked *unacked)
{
    return unacked->lease == 0 && unacked->until_ms <= ledger->now_ms &&
           !subscription_is_doomed(subscription, unacked);
}

void subscription_lease(struct ledger *ledger, struct subscription *subscription,
                        struct unacked *unacked, int64_t lease_ms)
{
    unacked->lease = ++subscription->leases_made;
    unacked->until_ms = ledger->now_ms + lease_ms;
    unacked->attempts++;
}

/* An outage must not turn the backlog into dead letters, and one bad event must not be retried for
 * ever. The target's answer often cannot tell the two apart, but the fate of other events can. */
static bool counts_against(struct subscription *subscription, const struct unacked *unacked,
                           enum attempt_result result)
{
    if (result == ATTEMPT_UNAVAILABLE) {
        return unacked->delivered_then != ABSENT &&
               subscription->delivered > unacked->delivered_then;
    }
    if (result == ATTEMPT_FAILED) {
        subscription->first_failures += unacked->delivered_then == ABSENT;
        return subscription->first_failures < FIRST_FAILURES_OF_AN_OUTAGE;
    }
    return true;
}

/* It doubles with each failure. Up to half is left off at random, so that events which failed
 * together do not all come back together. */
static int64_t backoff_ms(const struct ledger *ledger, const struct subscription *subscription,
                          const struct unacked *unacked)
{
    struct random random = {ledger->token + (uint64_t)unacked->sequence};
    int64_t full_ms =
        MIN(subscription->backoff_ms << MIN(unacked->failures - 1, 32), BACKOFF_MS_MAX);

    return random_between(&random, full_ms / 2, full_ms);
}

static void fail(struct ledger *ledger, struct subscription *subscription, struct unacked *unacked,
                 struct attempt *attempt)
{
    attempt->excused = !counts_against(subscription, unacked, attempt->result);
    unacked->failures += !attempt->excused;
    unacked->lease = 0;
    unacked->until_ms = ledger->now_ms +
                        number_or(attempt->delay_ms,
                                  attempt->excused ? 0 : backoff_ms(ledger, subscription, unacked));
    unacked->delivered_then = subscription->delivered;
    unacked->error = subscription->last_error = attempt->error;
    subscription->last_error_at_ms = ledger->now_ms;
    subscription->failing = true;
}

static void release(struct unacked *unacked)
{
    unacked->lease = unacked->until_ms = 0;
}

static void succeed(struct ledger *ledger, struct subscription *subscription,
                    struct unacked *unacked)
{
    if (unacked->replayed) {
        struct text id = dead_letter_id(ledger, subscription, unacked->sequence);
        ledger_delete(ledger, ledger_slot(ledger, RECORD_DEAD_LETTER, id));
    }
    release(unacked);
    unacked->gone = true;
    subscription->delivered++;
    subscription->first_failures = 0;
    subscription->failing = false;
}

/* The event that the attempt still has the lease of, or NULL. */
static struct unacked *leased(const struct subscription *subscription, struct attempt *attempt)
{
    size_t place = place_of(subscription, attempt->sequence);

    attempt->stale = place == subscription->window.count || attempt->lease == 0 ||
                     subscription->window.at[place].sequence != attempt->sequence ||
                     subscription->window.at[place].lease != attempt->lease;
    return attempt->stale ? NULL : &subscription->window.at[place];
}

void subscription_report(struct ledger *ledger, struct subscription *subscription,
                         struct attempt *attempts, size_t count)
{
    bool changed = false;

    for (struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        struct unacked *unacked = leased(subscription, attempt);
        if (unacked == NULL) {
            continue;
        }
        changed = true;
        if (attempt->result == ATTEMPT_DELIVERED) {
            succeed(ledger, subscription, unacked);
        } else if (attempt->result == ATTEMPT_PENDING) {
            release(unacked);
            unacked->attempts--;
        } else {
            fail(ledger, subscription, unacked, attempt);
        }
    }
    if (changed) {
        subscription_save(ledger, subscription);
    }
}

void subscription_extend(struct ledger *ledger, struct subscription *subscription,
                         struct attempt *attempt, int64_t lease_ms)
{
    struct unacked *unacked = leased(subscription, attempt);

    if (unacked != NULL) {
        unacked->until_ms = MAX(unacked->until_ms, ledger->now_ms + lease_ms);
        ledger_save(ledger, &subscription->record);
    }
}

void subscription_release_all(struct ledger *ledger, struct subscription *subscription)
{
    for (size_t i = 0; i < subscription->window.count; i++) {
        if (subscription->window.at[i].lease != 0) {
            release(&subscription->window.at[i]);
        }
    }
    subscription_save(ledger, subscription);
}

int64_t subscription_floor(const struct subscription *subscription)
{
    for (size_t i = 0; i < subscription->window.count; i++) {
        if (!subscription->window.at[i].replayed) {
            return subscription->window.at[i].sequence;
        }
    }
    return subscription->cursor + 1;
}

int64_t subscription_next_ms(const struct subscription *subscription)
{
    int64_t next_ms = NEVER;

    for (size_t i = 0; i < subscription->window.count && !subscription->paused; i++) {
        next_ms = MIN(next_ms, subscription->window.at[i].until_ms);
    }
    return next_ms;
}

/* A worker may have died of the event, so its silence counts. A courier's is only our own crash. */
static void end_lease(struct ledger *ledger, struct subscription *subscription,
                      struct unacked *unacked)
{
    struct attempt attempt = {.result = ATTEMPT_REJECTED, .error = TEXT("the lease ran out")};

    if (subscription->target.at == NULL) {
        fail(ledger, subscription, unacked, &attempt);
    } else {
        release(unacked);
    }
}

void subscription_settle(struct ledger *ledger, struct record *record)
{
    struct subscription *subscription = (struct subscription *)record;

    if (!ledger_loaded(ledger) || !record->exists) {
        return;
    }
    /* Leases and backoffs are lengths of time: a clock set back must not stretch them. */
    int64_t set_back_ms = MAX(subscription->saved_at_ms - ledger->now_ms, 0);
    bool changed = set_back_ms > 0;
    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        unacked->until_ms -= set_back_ms;
        if (unacked->lease != 0 && unacked->until_ms <= ledger->now_ms) {
            end_lease(ledger, subscription, unacked);
            changed = true;
        }
    }
    if (changed) {
        subscription_save(ledger, subscription);
    }
    measure_lag(ledger, subscription);
}

/* Dead letters */

struct text dead_letter_id(struct ledger *ledger, const struct subscription *subscription,
                           int64_t sequence)
{
    struct arena *arena = &ledger->arena;

    return key_of_number(arena, key_of_number(arena, subscription->record.id, subscription->epoch),
                         sequence);
}

void dead_letter_write(struct ledger *ledger, struct subscription *subscription,
                       struct unacked *unacked, struct dead_letter *letter,
                       const struct event *event)
{
    subscription->dead += !letter->record.exists || letter->replaying;
    *letter = (struct dead_letter){
        .record = letter->record,
        .subscription = subscription->record.id,
        .error = text_or(unacked->error, subscription->last_error),
        .epoch = subscription->epoch,
        .attempts = unacked->attempts,
        .dead_at_ms = ledger->now_ms,
        .event = *event,
    };
    unacked->gone = true;
    ledger_save(ledger, &letter->record);
    ledger_schedule(ledger, LANE_PRUNING, ledger->now_ms, &letter->record);
}

void dead_letter_replay(struct ledger *ledger, struct subscription *subscription,
                        struct dead_letter *letter)
{
    if (!letter->replaying) {
        letter->replaying = true;
        ledger_save(ledger, &letter->record);
        subscription_admit(ledger, subscription, letter->event.sequence)->replayed = true;
        subscription->dead--;
    }
}

void dead_letter_prune(struct ledger *ledger, struct record *record)
{
    const struct dead_letter *letter = (struct dead_letter *)record;

    if (!record->exists || !ledger_is_past_retention(ledger, letter->dead_at_ms)) {
        return;
    }
    struct subscription *subscription =
        ledger_get(ledger, RECORD_SUBSCRIPTION, letter->subscription);
    if (!ledger_ready(ledger)) {
        return;
    }
    bool orphaned = !subscription->record.exists || subscription->epoch != letter->epoch;
    if (!orphaned && letter->replaying) {
        ledger_schedule(ledger, LANE_PRUNING, ledger->now_ms, record);
        return;
    }
    if (!orphaned) {
        subscription->dead--;
        ledger_save(ledger, &subscription->record);
    }
    ledger_delete(ledger, record);
}
