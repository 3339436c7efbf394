#include "core/subscription/dead_letter.h"

#include "base/codec.h"
#include "base/invariant.h"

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
    INVARIANT(subscription_is_exhausted(subscription, unacked));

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
    INVARIANT(letter->record.exists);

    if (!letter->replaying) {
        letter->replaying = true;
        txn_save(txn, &letter->record);
        subscription_admit(txn, subscription, &letter->event)->replayed = true;
        subscription->dead--;
    }
}

static void prune(struct txn *txn, struct record *record)
{
    const struct dead_letter *letter = (struct dead_letter *)record;

    if (!record->exists || !txn_is_past_retention(txn, letter->dead_at_ms)) {
        return;
    }
    struct subscription *subscription = txn_get(txn, &subscription_kind, letter->subscription);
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

/* clang-format off */
static const struct field letter_fields[] = {
    STORED(struct dead_letter, 2, subscription, ID),
    FIELD(struct dead_letter, 0, event.sequence, "sequence", INTEGER, SHOWN, "The event's sequence number."),
    FIELD(struct dead_letter, 5, attempts, "attempts", INTEGER, SHOWN, "How often it was tried."),
    FIELD(struct dead_letter, 3, error, "error", TEXT, SHOWN | NULLABLE, "Why its last attempt failed."),
    STORED(struct dead_letter, 4, epoch, INTEGER),
    FIELD(struct dead_letter, 6, dead_at_ms, "dead_at", TIME, SHOWN, "When it was given up on."),
    STORED(struct dead_letter, 7, replaying, BOOLEAN),
    FIELD(struct dead_letter, 8, event, "event", OBJECT, SHOWN, "The event.", .shape = &event_shape),
};
/* clang-format on */

static const struct shape letter_shape = {RECORD_SHAPE(struct dead_letter, letter_fields),
                                          .name = "DeadLetter",
                                          .doc = "An event that a subscription has given up on."};

const struct kind dead_letter_kind = {'l', "dead letter", &letter_shape, .prune = prune};
