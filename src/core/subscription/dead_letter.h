/* A dead letter is an event that a subscription has given up on. It has its own copy, so the log
 * need not wait for it, and lasts until it is replayed with success or its retention ends. */
#ifndef LAPSE_CORE_SUBSCRIPTION_DEAD_LETTER_H
#define LAPSE_CORE_SUBSCRIPTION_DEAD_LETTER_H

#include "core/subscription/subscription.h"

struct dead_letter {
    struct record record;
    struct text subscription, error;
    int64_t epoch;
    int64_t attempts, dead_at_ms;
    bool replaying; /* It is back in the window. */
    struct event event;
};

extern const struct kind dead_letter_kind;

struct text dead_letter_id(struct txn *txn, const struct subscription *subscription,
                           int64_t sequence);

/* Move a doomed event to its letter, which must be loaded. It is marked `gone` in the window. */
void dead_letter_write(struct txn *txn, struct subscription *subscription, struct unacked *unacked,
                       struct dead_letter *letter, const struct event *event);
void dead_letter_replay(struct txn *txn, struct subscription *subscription,
                        struct dead_letter *letter);

#endif
