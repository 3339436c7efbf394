/* A provider op is a call to a payment provider that a trade or a refund needs next. No call is
 * ever made inside a batch: the op is committed, a provider worker takes it under a lease, and what
 * the provider said comes back to the rules as a result. Every call can safely be made twice.
 *
 * Ops are listed in an op queue for each provider and lane, by time. */
#ifndef LAPSE_CORE_PAYMENT_PROVIDER_OP_H
#define LAPSE_CORE_PAYMENT_PROVIDER_OP_H

#include "core/txn/txn.h"

/* The numbers of these enums are stored: add at the end. */
enum op_kind {
    OP_CREATE,
    OP_QUERY,
    OP_CLOSE,
    OP_REVERSE, /* Close the trade or, if it turns out to be paid, give the money back. */
    OP_REFUND,
    OP_REFUND_QUERY,
    OP_REFRESH, /* The provider's own keys. It belongs to no record. */
    OP_KIND_COUNT
};

/* By urgency: a buyer waits for the first, stock for the second, money for the third. */
enum op_lane {
    OP_LANE_OPENING,
    OP_LANE_CLOSING,
    OP_LANE_REFUNDING,
    OP_LANE_WATCHING,
    OP_LANE_COUNT
};

/* Part of the record that it is for. */
struct provider_op {
    struct text provider;
    bool is_set;
    enum op_kind kind;
    enum op_lane lane;
    int64_t at_ms;
    int64_t serial; /* New whenever it is set or leased, so that an outdated answer is known. */
    int64_t tries;  /* For the backoff. */
    struct text unknown;
};

extern const struct shape provider_op_shape;

/* An entry of an op queue. It is all in its id; see op_queue_read(). */
extern const struct kind op_queue_entry_kind;

/* What a provider said, in terms that are the same for all. Only an answer whose signature was
 * verified may be anything but UNKNOWN, BUSY or a doubtful refusal. */
enum result_kind {
    RESULT_UNKNOWN, /* The call may or may not have taken effect. */
    RESULT_BUSY,    /* Likewise, and the provider asks for fewer calls. */
    RESULT_REFUSED, /* For good: repeating will not help. */
    RESULT_CREATED,
    RESULT_ABSENT, /* No such trade or refund, so far. */
    RESULT_UNPAID,
    RESULT_PAID,
    RESULT_CLOSED,
    RESULT_MOVED_ON, /* The trade is not in the state that the call needs: ask what it is in. */
    RESULT_REVERSED, /* It was paid, and the money has been given back. */
    RESULT_FAILED,   /* A notice that the buyer's attempt to pay failed. */
    RESULT_PROCESSING,
    RESULT_REFUNDED,
    RESULT_NOTHING, /* A sound notice that changes nothing. */
};

struct provider_result {
    enum result_kind kind;
    struct text trade_id; /* Of a notice. */
    struct text scheme;   /* How a notice was signed, if a trade has to be signed one way. */
    struct text transaction_id, currency;
    int64_t amount;
    bool is_echo; /* Of a payment so old that we may have pruned it: not news if the trade is
                     unknown. */
    struct text code_url, qr;
    struct text error; /* In words for the operator. */

    /* About a refund. */
    int64_t pause_ms;      /* The least wait that the provider wants before the next call. */
    bool is_doubtful;      /* A refusal that is unsigned or vague. It counts only once a query
                              finds no such refund. */
    bool spends_reference; /* A refusal that ends the refund's number: a retry needs another. */
};

/* What becomes of an order when a notice says that an attempt to pay it failed. */
enum on_failure {
    ON_FAILURE_CANCEL,
    ON_FAILURE_KEEP,
};

/* How a provider behaves, and how patient to be with it. */
struct provider_policy {
    struct text provider;
    struct text scheme;
    struct text currency; /* The only one that it takes; absent for any. */
    int64_t amount_max;
    int64_t life_ms_min, life_ms_max; /* Of a trade's code. */
    int64_t life_step_ms;             /* If set, a code lives for a whole number of these. */
    int64_t refund_gap_ms;            /* Between two refunds of one trade. */
    int64_t close_after_ms;           /* A younger trade cannot be closed. */
    int64_t margin_ms;                /* For clocks that differ, and calls still on their way. */
    bool exists_from_scan;            /* Until then its code is payable, yet the trade "absent". */
    int64_t watch_ms;   /* How long after its creation such a trade could still appear. */
    int64_t on_failure; /* enum on_failure */
    int64_t close_limit_ms, retry_ms, query_after_ms, refund_query_after_ms;
};

/* A result, on its way to the trade or refund that it is about. */
struct provider_report {
    const struct provider_policy *policy;
    struct text subject;
    int64_t serial; /* Of the op that it answers; 0 for a notice. */
    struct provider_result result;
};

/* Replace the owner's op, and save the owner. */
void provider_op_set(struct txn *txn, struct record *owner, struct provider_op *op,
                     enum op_kind kind, enum op_lane lane, int64_t at_ms);
void provider_op_clear(struct txn *txn, struct record *owner, struct provider_op *op);

/* Count a try, and return when to make the next: later each time, up to five minutes. */
int64_t provider_op_backoff(const struct txn *txn, struct provider_op *op, int64_t first_ms);

static inline bool provider_op_is_answered_by(const struct provider_op *op,
                                              const struct provider_report *report)
{
    return op->is_set && op->serial == report->serial;
}

/* Every entry of a lane for `at_ms` or later sorts at or after this. */
struct text op_queue_id(struct txn *txn, struct text provider, enum op_lane lane, int64_t at_ms);

/* The time and the owner that an entry's id names. */
struct deadline op_queue_read(struct text provider, struct text id);

#endif
