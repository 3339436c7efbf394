#include "core/dead_letter.h"

#include "base/codec.h"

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
        subscription_admit(ledger, subscription, &letter->event)->replayed = true;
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
