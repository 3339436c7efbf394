/* Money that has to go back: a payment that could not be honoured, or part of one that was, at the
 * shop's request. A refund is owed until it has succeeded or a person has written it off. Until
 * then it keeps its order from being pruned, and its amount from being refunded again.
 *
 *     due, processing ──► succeeded
 *        │     ▲              ▲
 *        ▼     │ retry        │
 *         failed ─────────────┴──► written_off
 *
 * What passes between a refund and its provider is in refund_provider.h, and what a person can
 * make of it in refund_admin.h. */
#ifndef LAPSE_CORE_PAYMENT_REFUND_H
#define LAPSE_CORE_PAYMENT_REFUND_H

#include "core/order/order.h"
#include "core/payment/provider_op.h"
#include "core/payment/transaction.h"
#include "core/txn/outcome.h"

/* After this many answers in a row that bring it no further, a refund is stalled. With the default
 * backoff that takes two minutes. */
#define REFUND_SETBACKS_MAX 8

/* The numbers of these enums are stored: add at the end. */
enum refund_reason {
    REFUND_REQUESTED,
    REFUND_LATE,
    REFUND_AMOUNT_MISMATCH,
    REFUND_SECOND_PAYMENT,
    REFUND_UNKNOWN_TRADE, /* The one kind that has no order. */
    REFUND_REASON_COUNT
};

enum refund_state {
    REFUND_SUCCEEDED,
    REFUND_FAILED,
    REFUND_DUE,
    REFUND_PROCESSING,
    REFUND_WRITTEN_OFF,
    REFUND_STATE_COUNT
};

extern const char *const refund_reason_names[REFUND_REASON_COUNT + 1];
extern const char *const refund_state_names[REFUND_STATE_COUNT + 1];

struct refund {
    struct record record;
    enum refund_state state;
    enum refund_reason reason;
    int64_t number;
    uint64_t fingerprint;
    struct text order_id, transaction_id, currency, note;
    int64_t amount;
    int64_t created_at_ms, resolved_at_ms;
    line_vector restock;

    /* What a person last made of it; ABSENT if nobody has since it was made or retried. */
    int64_t resolved_as;
    struct text resolved_by; /* The name of that person's key. */

    /* For money that came through a provider. */
    struct provider_op op;
    struct text trade_id;
    struct text reference; /* The number that the provider knows it by. */
    int64_t paid;          /* The whole payment, of which this may be a part. */
    struct text error;
    int64_t sent_at_ms;      /* 0 if it has never been sent. */
    int64_t setbacks;        /* Answers in a row that have brought it no further. */
    bool is_accepted;        /* The provider has said that it is at work on it. */
    bool is_doubted;         /* `error` is a doubtful refusal, which a query is checking. */
    bool reference_is_spent; /* The provider has closed that number, and paid nothing under it. */
};

struct refund_request {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text order_id, id;
    int64_t amount;
    line_vector restock;
};

enum outcome refund_request(struct txn *txn, const struct refund_request *request,
                            struct verdict *verdict);

/* Turn the whole of a payment into a refund. */
void refund_gather_for_creation(struct txn *txn);
struct refund *refund_payment(struct txn *txn, struct order *order, struct payment *payment,
                              enum refund_reason reason);

/* Verified money for a trade that we do not have: a person must decide what it was for. */
void refund_stray_payment(struct txn *txn, struct payment *payment,
                          struct transaction *transaction);

static inline bool refund_is_owed(const struct refund *refund)
{
    return refund->state != REFUND_SUCCEEDED && refund->state != REFUND_WRITTEN_OFF;
}

/* Nothing more will happen to it. */
static inline bool refund_is_finished(const struct refund *refund)
{
    return !refund_is_owed(refund) && !refund->op.is_set;
}

static inline bool refund_is_stalled(const struct refund *refund)
{
    return refund->state == REFUND_PROCESSING && refund->setbacks >= REFUND_SETBACKS_MAX;
}

/* It is owed, and lapse is not getting it done. */
static inline bool refund_needs_attention(const struct refund *refund)
{
    return refund->state == REFUND_DUE || refund->state == REFUND_FAILED ||
           refund_is_stalled(refund);
}

/* Of the payment that paid an order whose refunds are gathered: what has gone back, and what can
 * still be asked for. The latter is ABSENT if that payment named no amount. */
int64_t refund_amount_refunded(const struct order *order);
int64_t refund_amount_refundable(const struct order *order);

/* Ask for the refund's order, and settle it. NULL if it has none, here and in the four below. */
struct order *refund_open_order(struct txn *txn, const struct refund *refund);

/* Every change of state, with its op and its event. */
void refund_move(struct txn *txn, struct order *order, struct refund *refund,
                 enum refund_state state, struct text error);

/* Fail a processing refund that the provider has not refused. If it was ever sent, it is watched.
 */
void refund_halt(struct txn *txn, struct order *order, struct refund *refund, struct text error);

/* Emits an event if that stalls it. */
void refund_set_setbacks(struct txn *txn, struct order *order, struct refund *refund,
                         int64_t setbacks);

/* Note a change, which restarts the retention of the refund and its order. */
void refund_touch(struct txn *txn, struct order *order, struct refund *refund);

/* Have it sent to its provider, without waiting out its backoff. */
void refund_send_now(struct txn *txn, struct refund *refund);

void refund_gather_for_deletion(struct txn *txn, const struct refund *refund);
void refund_delete(struct txn *txn, struct refund *refund);

/* Only for a refund without an order; the others go with theirs. */
void refund_prune(struct txn *txn, struct record *record);

#endif
