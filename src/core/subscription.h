/* A subscription is a filter, a cursor in the event log, and a window of the events that have been
 * taken from the log and not yet acknowledged. Every matching event up to the cursor has been
 * delivered, is in the window, or is a dead letter. Pull workers and couriers alike lease events
 * from the window and report on them; engine/outbox.h joins these rules to the log. */
#ifndef LAPSE_CORE_SUBSCRIPTION_H
#define LAPSE_CORE_SUBSCRIPTION_H

#include "base/clock.h"
#include "core/attempt.h"
#include "core/ledger.h"
#include "core/outcome.h"

#define WINDOW_MAX           4096
#define ATTEMPTS_MAX         1000
#define BACKOFF_MS_MAX       HOUR_MS
#define LEASE_MS_MAX         (12 * HOUR_MS)
#define MAX_ATTEMPTS_DEFAULT 16
#define BACKOFF_MS_DEFAULT   SECOND_MS

/* An event in the window. */
struct unacked {
    int64_t sequence;
    int64_t lease;    /* 0 if nobody has it. */
    int64_t until_ms; /* When the lease ends or, without one, when it may be leased again. */
    int64_t attempts;
    int64_t failures;       /* The attempts that count against it. */
    int64_t delivered_then; /* The subscription's count when this event last failed. */
    bool replayed;          /* It is read from its dead letter, not from the log. */

    /* Not stored. */
    struct text error;
    bool gone;
};

struct subscription {
    struct record record;
    struct text target; /* The scheme of a configured subscription's URL; absent for pull. */
    struct event_filter filter;
    int64_t max_attempts, backoff_ms;
    bool paused;
    int64_t epoch; /* Tells it from an earlier subscription of the same name. */
    int64_t cursor;
    int64_t leases_made, delivered, dead;
    int64_t
        first_failures; /* Events that have failed their first attempt since the last success. */
    bool failing;       /* The last attempt did. */
    struct text last_error;
    int64_t last_error_at_ms, saved_at_ms;
    int64_t replay_next, replay_end;  /* The dead letters in this range are still to be replayed. */
    VECTOR_OF(struct unacked) window; /* By sequence. */

    int64_t lag; /* Not stored: as of the last settling. */
};

/* An event that ran out of attempts. It has its own copy, so the log need not wait for it. */
struct dead_letter {
    struct record record;
    struct text subscription, error;
    int64_t epoch;
    int64_t attempts, dead_at_ms;
    bool replaying; /* It is back in the window. */
    struct event event;
};

enum subscription_from {
    FROM_NOW,
    FROM_START
};

extern const char *const subscription_from_names[];

struct subscription_put {
    struct text name, target;
    struct event_filter filter;
    int64_t from, max_attempts, backoff_ms;
};

/* What became of one leased event. */
struct attempt {
    int64_t sequence, lease;
    enum attempt_result result;
    int64_t delay_ms; /* Before the next; ABSENT for the backoff. */
    struct text error;

    /* Filled in by the rule. */
    bool stale;   /* The lease had ended, so nothing was changed. */
    bool excused; /* It failed, and the target is to blame rather than the event. */
};

static inline int64_t subscription_lag(const struct totals *totals, int64_t cursor,
                                       int64_t in_flight)
{
    return totals->events_made - cursor + in_flight;
}

enum outcome subscription_put(struct ledger *ledger, const struct subscription_put *put,
                              struct verdict *verdict);

/* The rest take a subscription that exists and is settled. */

void subscription_save(struct ledger *ledger, struct subscription *subscription);
void subscription_delete(struct ledger *ledger, struct subscription *subscription);

/* Go on from the event numbered `sequence`, whether that is behind the cursor or ahead of it. */
enum outcome subscription_rewind(struct ledger *ledger, struct subscription *subscription,
                                 int64_t sequence, struct verdict *verdict);

/* The event's place in the window, which is made if need be. */
struct unacked *subscription_admit(struct ledger *ledger, struct subscription *subscription,
                                   int64_t sequence);

bool subscription_is_ready(const struct ledger *ledger, const struct subscription *subscription,
                           const struct unacked *unacked);
bool subscription_is_doomed(const struct subscription *subscription, const struct unacked *unacked);

void subscription_lease(struct ledger *ledger, struct subscription *subscription,
                        struct unacked *unacked, int64_t lease_ms);
void subscription_report(struct ledger *ledger, struct subscription *subscription,
                         struct attempt *attempts, size_t count);
void subscription_extend(struct ledger *ledger, struct subscription *subscription,
                         struct attempt *attempt, int64_t lease_ms);

/* End every lease at once, without counting a failure. */
void subscription_release_all(struct ledger *ledger, struct subscription *subscription);

/* The first event that the subscription still needs from the log. */
int64_t subscription_floor(const struct subscription *subscription);

/* When something in the window next becomes ready; NEVER if nothing will. */
int64_t subscription_next_ms(const struct subscription *subscription);

struct text dead_letter_id(struct ledger *ledger, const struct subscription *subscription,
                           int64_t sequence);

/* Move a doomed event to its letter, which must be loaded. It is marked `gone` in the window. */
void dead_letter_write(struct ledger *ledger, struct subscription *subscription,
                       struct unacked *unacked, struct dead_letter *letter,
                       const struct event *event);
void dead_letter_replay(struct ledger *ledger, struct subscription *subscription,
                        struct dead_letter *letter);

void subscription_settle(struct ledger *ledger, struct record *record);
void dead_letter_prune(struct ledger *ledger, struct record *record);

#endif
