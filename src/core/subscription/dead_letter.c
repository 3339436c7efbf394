#include "core/subscription/dead_letter.h"

#include "base/codec.h"

struct text dead_letter_id(struct txn *txn, const struct subscription *subscription,
                           int64_t sequence)
{
    struct arena *arena = &txn->arena;

    return key_of_number(arena, key_of_number(arena, subscription->record.id, subscription->epoch),
                         sequence);
}

void dead_letter_write(struct txn *txn, struct subscription *subscription, struct unacked *unacked,
                       struct dead_letter *letter, const struct event *event)
{
    subscription->dead += !letter->record.exists || letter->replaying;
    *letter = (struct dead_letter){
        .record = letter->record,
        .subscription = subscription->record.id,
        .error = text_or(unacked->error, subscription->last_error),
        .epoch = subscription->epoch,
        .attempts = unacked->attempts,
        .dead_at_ms = txn->now_ms,
        .event = *event,
    };
    unacked->gone = true;
    txn_save(txn, &letter->record);
    txn_schedule(txn, LANE_PRUNING, txn->now_ms, &letter->record);
}

void dead_letter_replay(struct txn *txn, struct subscription *subscription,
                        struct dead_letter *letter)
{
    if (!letter->replaying) {
        letter->replaying = true;
        txn_save(txn, &letter->record);
        subscription_admit(txn, subscription, &letter->event)->replayed = true;
        subscription->dead--;
    }
}

void dead_letter_prune(struct txn *txn, struct record *record)
{
    const struct dead_letter *letter = (struct dead_letter *)record;

    if (!record->exists || !txn_is_past_retention(txn, letter->dead_at_ms)) {
        return;
    }
    struct subscription *subscription = txn_get(txn, RECORD_SUBSCRIPTION, letter->subscription);
    if (!txn_ready(txn)) {
        return;
    }
    bool orphaned = !subscription->record.exists || subscription->epoch != letter->epoch;
    if (!orphaned && letter->replaying) {
        txn_schedule(txn, LANE_PRUNING, txn->now_ms, record);
        return;
    }
    if (!orphaned) {
        subscription->dead--;
        txn_save(txn, &subscription->record);
    }
    txn_delete(txn, record);
}
