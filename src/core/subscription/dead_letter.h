/* A dead letter is an event that a subscription has given up on. It has its own copy of the event,
 * so the log can be pruned, and it lasts until a replay succeeds or its retention ends.
 *
 * Invariants:
 * - Only an event that has used up its attempts, and is not leased, becomes a dead letter.
 * - A letter is not pruned while it is being replayed, since the window reads the event from it.
 * - The subscription's `dead` counts its letters that are not being replayed. */
#ifndef LAPSE_CORE_SUBSCRIPTION_DEAD_LETTER_H
#define LAPSE_CORE_SUBSCRIPTION_DEAD_LETTER_H

#include "core/subscription/subscription.h"

struct dead_letter {
    struct record record;
    struct text subscription, error;
    int64_t epoch; /* The subscription's. If that has changed, the letter is an orphan. */
    int64_t attempts, dead_at_ms;
    bool replaying; /* It is back in the window. */
    struct event event;
};

extern const struct kind dead_letter_kind;

/* The ids of one subscription's letters sort by sequence. */
struct text dead_letter_id(struct txn *txn, const struct subscription *subscription,
                           int64_t sequence);

/* Move an exhausted event from the window to its letter, which must be loaded. The window's entry
 * is marked `gone`; the caller then calls subscription_save(). */
void dead_letter_write(struct txn *txn, struct subscription *subscription, struct unacked *unacked,
                       struct dead_letter *letter, const struct event *event);

/* Put a letter's event back in the window, unless it is there. The caller saves the
 * subscription. */
void dead_letter_replay(struct txn *txn, struct subscription *subscription,
                        struct dead_letter *letter);

#endif
