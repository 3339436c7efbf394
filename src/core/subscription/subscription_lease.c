/* Leasing the events of a subscription's window, and applying the results of the attempts: backoff,
 * and telling an outage of the target from an event that always fails. */
#include "base/invariant.h"
#include "base/random.h"
#include "core/subscription/dead_letter.h"
#include "core/subscription/subscription.h"

/* After this many events in a row fail their first attempt, the target is assumed to be down. */
#define FIRST_FAILURES_OF_AN_OUTAGE 3

#define RETRIES_MAX     (WINDOW_MAX * 3 / 4) /* Events in the window with counted failures. */
#define RETRIES_EVICTED (WINDOW_MAX / 16)

/* After this many retries in a row fail, they are assumed never to succeed. That does not happen by
 * chance, even at a target that fails most requests. */
#define RETRY_FAILURES_OF_POISON 1024

static bool is_in_outage(const struct subscription *subscription)
{
    return subscription->first_failures >= FIRST_FAILURES_OF_AN_OUTAGE;
}

/* A dead letter can be replayed, whereas a window full of retries would block all delivery. Events
 * of a failing stream are spared: that stream's share of the window is bounded already. */
void subscription_make_room(struct subscription *subscription)
{
    size_t retries = 0;

    if (subscription->retry_failures < RETRY_FAILURES_OF_POISON || is_in_outage(subscription)) {
        return;
    }
    for (size_t i = 0; i < subscription->window.count; i++) {
        retries += subscription->window.at[i].failures > 0;
    }
    size_t wanted = retries >= RETRIES_MAX ? RETRIES_EVICTED : 0;
    for (size_t i = 0; i < subscription->window.count && wanted > 0; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        if (unacked->lease == 0 && unacked->failures >= 2 &&
            stream_has_succeeded_lately(stream_find(subscription, unacked->stream_id))) {
            unacked->failures = subscription->max_attempts;
            wanted--;
        }
    }
}

bool subscription_is_risky(const struct subscription *subscription, const struct unacked *unacked)
{
    return unacked->failures > 0 || unacked->busy_attempts > 0 ||
           stream_is_failing(stream_find(subscription, unacked->stream_id));
}

bool subscription_is_exhausted(const struct subscription *subscription,
                               const struct unacked *unacked)
{
    return unacked->lease == 0 && unacked->failures >= subscription->max_attempts;
}

bool subscription_is_ready(const struct txn *txn, const struct subscription *subscription,
                           const struct unacked *unacked)
{
    return unacked->lease == 0 && unacked->until_ms <= txn->now_ms &&
           !subscription_is_exhausted(subscription, unacked);
}

void subscription_lease(struct txn *txn, struct subscription *subscription, struct unacked *unacked,
                        int64_t lease_ms)
{
    INVARIANT(unacked->lease == 0 && !unacked->gone);

    unacked->lease = ++subscription->leases_made;
    unacked->until_ms = txn->now_ms + lease_ms;
    unacked->attempts++;
}

/* Whether the target has accepted another event since this one last failed. */
static bool others_have_succeeded(const struct subscription *subscription,
                                  const struct unacked *unacked)
{
    return !subscription_is_untried(unacked) && subscription->delivered > unacked->delivered_then;
}

/* An outage must not turn the backlog into dead letters, and one bad event must not be retried for
 * ever. The target's answer often does not show which it is, but the results of other events do. */
static bool counts_against(const struct subscription *subscription, const struct unacked *unacked,
                           enum attempt_result result)
{
    bool may_be_the_target =
        result == ATTEMPT_UNAVAILABLE || (result == ATTEMPT_FAILED && is_in_outage(subscription));

    return !may_be_the_target || others_have_succeeded(subscription, unacked);
}

/* The wait doubles with each failure. Up to half is taken off at random, so that events which
 * failed together are not retried together. */
static int64_t backoff_ms(const struct txn *txn, const struct subscription *subscription,
                          const struct unacked *unacked, int64_t failures, int64_t ms_max)
{
    struct random random = {txn->token + (uint64_t)unacked->sequence};
    int64_t full_ms = MIN(subscription->backoff_ms << MIN(failures - 1, 32), ms_max);

    return random_between(&random, full_ms / 2, full_ms);
}

/* End the lease, until the attempt's own delay or else `delay_ms` has passed. */
static void put_off(const struct txn *txn, struct subscription *subscription,
                    struct unacked *unacked, const struct attempt *attempt, int64_t delay_ms)
{
    unacked->lease = 0;
    unacked->until_ms = txn->now_ms + number_or(attempt->delay_ms, delay_ms);
    unacked->error = subscription->last_error = attempt->error;
    subscription->last_error_at_ms = txn->now_ms;
    subscription->failing = true;
}

/* It says nothing about the event, its stream or the target's health. */
static void record_busy(const struct txn *txn, struct subscription *subscription,
                        struct unacked *unacked, const struct attempt *attempt)
{
    unacked->busy_attempts++;
    put_off(txn, subscription, unacked, attempt,
            backoff_ms(txn, subscription, unacked, unacked->busy_attempts, BUSY_BACKOFF_MS_MAX));
}

static void record_failure(struct txn *txn, struct subscription *subscription,
                           struct unacked *unacked, struct attempt *attempt)
{
    INVARIANT(unacked->lease != 0);
    INVARIANT(attempt->result != ATTEMPT_PENDING && attempt->result != ATTEMPT_DELIVERED);

    bool is_first_error = attempt->result == ATTEMPT_FAILED && subscription_is_untried(unacked);

    subscription->first_failures += is_first_error;
    bool counts = counts_against(subscription, unacked, attempt->result);

    /* A target that answers may accept the next event, so a failed first attempt does not pause
     * it. */
    attempt->is_outage = !counts && !is_first_error;
    if (subscription_is_untried(unacked)) {
        stream_fail(txn, subscription, unacked->stream_id);
    } else {
        subscription->retry_failures += counts && attempt->result != ATTEMPT_UNAVAILABLE;
    }
    unacked->failures += attempt->result == ATTEMPT_GONE ? subscription->max_attempts : counts;
    unacked->delivered_then = subscription->delivered;
    put_off(txn, subscription, unacked, attempt,
            counts ? backoff_ms(txn, subscription, unacked, unacked->failures, BACKOFF_MS_MAX) : 0);
}

static void release(struct unacked *unacked)
{
    unacked->lease = unacked->until_ms = 0;
}

/* An outage is over, so treat the events whose failures did not count as untried. Otherwise one
 * success would make the next failure of each count, even if the target went down again. */
static void end_outage(struct subscription *subscription)
{
    for (size_t i = 0; i < subscription->window.count; i++) {
        if (subscription->window.at[i].failures == 0) {
            subscription->window.at[i].delivered_then = ABSENT;
        }
    }
}

static void record_success(struct txn *txn, struct subscription *subscription,
                           struct unacked *unacked)
{
    if (unacked->replayed) {
        struct text id = dead_letter_id(txn, subscription, unacked->sequence);
        txn_delete(txn, txn_record(txn, &dead_letter_kind, id));
    }
    if (!subscription_is_untried(unacked)) {
        subscription->retry_failures = 0;
        if (is_in_outage(subscription)) {
            end_outage(subscription);
        }
    }
    stream_succeed(subscription, unacked->stream_id);
    release(unacked);
    unacked->gone = true;
    subscription->delivered++;
    subscription->first_failures = 0;
    subscription->failing = false;
}

/* The event whose lease the attempt still has, or NULL. Sets `attempt->stale`. */
static struct unacked *find_leased(const struct subscription *subscription, struct attempt *attempt)
{
    struct unacked *unacked = subscription_find(subscription, attempt->sequence);

    attempt->stale = unacked == NULL || attempt->lease == 0 || unacked->lease != attempt->lease;
    return attempt->stale ? NULL : unacked;
}

void subscription_report(struct txn *txn, struct subscription *subscription,
                         struct attempt *attempts, size_t count)
{
    bool changed = false;

    for (struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        struct unacked *unacked = find_leased(subscription, attempt);
        if (unacked == NULL) {
            continue;
        }
        changed = true;
        if (attempt->result == ATTEMPT_DELIVERED) {
            record_success(txn, subscription, unacked);
        } else if (attempt->result == ATTEMPT_PENDING) {
            release(unacked);
            unacked->attempts--;
        } else if (attempt->result == ATTEMPT_BUSY) {
            record_busy(txn, subscription, unacked, attempt);
        } else {
            record_failure(txn, subscription, unacked, attempt);
        }
    }
    if (changed) {
        subscription_save(txn, subscription);
    }
}

void subscription_extend(struct txn *txn, struct subscription *subscription,
                         struct attempt *attempt, int64_t lease_ms)
{
    struct unacked *unacked = find_leased(subscription, attempt);

    if (unacked != NULL) {
        unacked->until_ms = MAX(unacked->until_ms, txn->now_ms + lease_ms);
        txn_save(txn, &subscription->record);
    }
}

void subscription_release_all(struct txn *txn, struct subscription *subscription)
{
    for (size_t i = 0; i < subscription->window.count; i++) {
        if (subscription->window.at[i].lease != 0) {
            release(&subscription->window.at[i]);
        }
    }
    subscription_save(txn, subscription);
}

int64_t subscription_next_ms(const struct txn *txn, const struct subscription *subscription)
{
    int64_t next_ms = NEVER;

    for (size_t i = 0; i < subscription->window.count && !subscription->paused; i++) {
        const struct unacked *unacked = &subscription->window.at[i];
        if (!subscription_is_ready(txn, subscription, unacked)) {
            next_ms = MIN(next_ms, unacked->until_ms);
        }
    }
    return next_ms;
}

/* An expired lease counts against the event for a pull client, which the event may have crashed.
 * For a delivery worker it means only that a node of ours stopped. */
static void end_lease(struct txn *txn, struct subscription *subscription, struct unacked *unacked)
{
    struct attempt attempt = {.result = ATTEMPT_REJECTED, .error = TEXT("the lease ran out")};

    if (subscription->target.at == NULL) {
        record_failure(txn, subscription, unacked, &attempt);
    } else {
        release(unacked);
    }
}

void subscription_settle(struct txn *txn, struct record *record)
{
    struct subscription *subscription = (struct subscription *)record;

    if (!txn_loaded(txn) || !record->exists) {
        return;
    }
    /* Leases and backoffs are durations, so a clock that is set back must not lengthen them. */
    int64_t set_back_ms = MAX(subscription->saved_at_ms - txn->now_ms, 0);
    bool changed = set_back_ms > 0;
    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        unacked->until_ms -= set_back_ms;
        if (unacked->lease != 0 && unacked->until_ms <= txn->now_ms) {
            end_lease(txn, subscription, unacked);
            changed = true;
        }
    }
    if (changed) {
        subscription_save(txn, subscription);
    }
    subscription->lag = subscription_lag(&txn->totals, subscription);
}
