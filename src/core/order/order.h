/* An order's record. Its changes of state are in lifecycle.h, and the requests about it in
 * checkout.h and core/settlement. */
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
    ORDER_DRAFT = ORDER_STATE_COUNT /* Being placed; never stored. */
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
extern const char *const order_cause_names[CAUSE_COUNT + 1];
extern const char *const late_payment_names[LATE_PAYMENT_COUNT + 1];

enum payment_status {
    PAYMENT_RECEIVED,
    PAYMENT_OPENING, /* A trade that has no code yet. */
    PAYMENT_OPEN,    /* A trade that could be paid at any moment. */
    PAYMENT_CLOSED,
    PAYMENT_STATUS_COUNT
};

/* Money that came for the order, or a trade through which some may come. */
struct payment {
    enum payment_status status;
    struct text provider, trade_id; /* Absent if the shop reported it from its own gateway. */
    struct text transaction_id;     /* Absent until it is received. */
    int64_t amount;                 /* ABSENT if neither the order nor the payment named one. */
    struct text currency;           /* Absent for the order's. */
    int64_t at_ms;
    struct text refund_id; /* Present if the payment became a refund instead of paying. */
    struct text unknown;

    struct trade *trade;             /* Gathered, while it is awaited. */
    struct transaction *transaction; /* Gathered for pruning. */
};

struct refund_link {
    struct text id, unknown;

    struct refund *refund; /* Gathered. */
};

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
    int64_t number;
    uint64_t fingerprint;
    struct text buyer, sale_id, currency, topic, data, cancel_reason;
    int64_t amount;
    int64_t expires_at_ms; /* ABSENT until it leaves the queue. */
    int64_t grace_ms;
    int64_t close_limit_ms; /* How long it stays closing for the sake of a trade. */
    bool cancelling;        /* It is closing because it was cancelled. */
    bool awaits_restore;    /* It is past its time, and closing only for a restore's grace. */
    int64_t touched_at_ms;  /* Retention counts from here, once the order is finished. */
    int64_t ticket;         /* Its number in the queue. */
    int64_t position;       /* As of the last settling. */
    line_vector lines;
    VECTOR_OF(struct payment) payments;
    VECTOR_OF(struct refund_link) refunds;
    VECTOR_OF(struct step) history; /* Never empty. */

    /* Gathered, for an order in a sale. */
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

/* The step that brought it to its state. */
const struct step *order_last_move(const struct order *order);

/* An order as it is asked for. */
struct order_input {
    struct order order; /* The fields that the caller gave, and their fingerprint. */
    int64_t expires_in_ms;
    bool queue;
};

/* Whether its fields go together. Each by itself has been checked against its row of the table. */
enum outcome order_check_input(const struct order_input *input, struct verdict *verdict);

#endif
