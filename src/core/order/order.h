/* An order's record. Its changes of state are in lifecycle.h, and the requests that cause them in
 * checkout.h and core/settlement/.
 *
 * Invariants:
 * - `history` is never empty, and its last step has the order's state.
 * - A pending or closing order holds the units of all its lines, and has an `expires_at_ms`.
 * - A queued order is in a sale, has exactly one line, and holds nothing.
 * - A paid order has exactly one received payment without a `refund_id`; any other order has none.
 * - An order in a sale has a buyer, and at least one line. */
#ifndef LAPSE_CORE_ORDER_ORDER_H
#define LAPSE_CORE_ORDER_ORDER_H

#include "core/stock/line.h"

/* The numbers of these enums are stored: add at the end. */
enum order_state {
    ORDER_QUEUED,
    ORDER_PENDING,
    ORDER_CLOSING,
    ORDER_PAID,
    ORDER_EXPIRED,
    ORDER_CANCELLED,
    ORDER_FAILED,
    ORDER_STATE_COUNT,
    ORDER_DRAFT = ORDER_STATE_COUNT /* While it is being placed; never stored. */
};

enum order_cause {
    CAUSE_PLACED,
    CAUSE_TURN_CAME,
    CAUSE_PAYMENT,
    CAUSE_LATE_PAYMENT,
    CAUSE_DEADLINE,
    CAUSE_GRACE_ENDED,
    CAUSE_CANCELLED,
    CAUSE_SOLD_OUT,
    CAUSE_SALE_ENDED,
    CAUSE_PAYMENT_FAILED,
    CAUSE_COUNT
};

enum late_payment {
    LATE_PAYMENT_REFUND,
    LATE_PAYMENT_RESERVE,
    LATE_PAYMENT_COUNT
};

extern const char *const order_state_names[ORDER_STATE_COUNT + 1];

enum payment_status {
    PAYMENT_RECEIVED, /* The money has arrived. */
    PAYMENT_OPENING,  /* A trade that has no code yet. */
    PAYMENT_OPEN,     /* A trade that could be paid at any moment. */
    PAYMENT_CLOSED,   /* A trade that the order no longer waits for. */
    PAYMENT_STATUS_COUNT
};

/* Money that was received for the order, or a trade through which it may be. */
struct payment {
    enum payment_status status;
    struct text provider, trade_id; /* Absent if the shop reported it from its own gateway. */
    struct text transaction_id;     /* Absent until it is received. */
    int64_t amount;                 /* ABSENT if neither the order nor the payment named one. */
    struct text currency;           /* Absent for the order's. */
    int64_t at_ms;
    struct text refund_id; /* Present if the payment became a refund instead of paying. */
    struct text unknown;

    struct trade *trade; /* Not stored: gathered while it is awaited, and for pruning. */
    struct transaction *transaction; /* Not stored: gathered for pruning. */
};

struct refund_link {
    struct text id, unknown;

    struct refund *refund; /* Not stored: set by settling or gathering the order. */
};

/* An entry in an order's history. */
struct step {
    int64_t at_ms;
    enum order_state state;
    enum order_cause cause;
    struct text reason; /* The shop's, for a cancellation. */
    struct text unknown;
};

struct order {
    struct record record;
    enum order_state state;
    enum late_payment late_payment;
    int64_t number;       /* Its place in the sequence index of orders. */
    uint64_t fingerprint; /* Of the request that placed it, to recognise a repeat. */
    struct text buyer, sale_id, currency, topic, data, cancel_reason;
    int64_t amount;
    int64_t expires_at_ms; /* ABSENT until it leaves the queue. */
    int64_t grace_ms;
    int64_t close_limit_ms; /* The longest that it stays closing to wait for a trade. */
    bool cancelling;        /* It is closing because it was cancelled. */
    bool awaits_restore;    /* It is overdue, and closing only because of a restore's grace. */
    int64_t touched_at_ms;  /* Retention counts from here, once the order is finished. */
    int64_t ticket;         /* Its number in the queue's sequence index. */
    int64_t position;       /* In the queue, when it was last settled. */
    line_vector lines;
    VECTOR_OF(struct payment) payments;
    VECTOR_OF(struct refund_link) refunds;
    VECTOR_OF(struct step) history;

    /* Not stored: set by order_gather(), for an order in a sale. */
    struct sale *sale;
    struct buyer_usage *usage;
};

extern const struct kind order_kind;
extern const struct shape order_shape;
extern const struct index orders_by_buyer;

static inline bool order_state_is_open(enum order_state state)
{
    return state == ORDER_QUEUED || state == ORDER_PENDING || state == ORDER_CLOSING;
}

/* The step at which the order entered its present state. */
const struct step *order_last_move(const struct order *order);

/* A request to place an order. */
struct order_input {
    struct order order; /* The fields that the caller gave, and their fingerprint. */
    int64_t expires_in_ms;
    bool queue;
};

/* Check the rules that span several fields. The decoder has checked each field against its table
 * row. */
enum outcome order_check_input(const struct order_input *input, struct verdict *verdict);

#endif
