/* An order's record and its life. Every change of state goes through order_move(), which also
 * moves the units, the buyer's usage and the queue, and emits the event: there is no other
 * place where those could fall out of step. Requests are in checkout.h, payment.h and refund.h. */
#ifndef LAPSE_CORE_ORDER_ORDER_H
#define LAPSE_CORE_ORDER_ORDER_H

#include "core/txn/txn.h"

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

#define ORDER_EXPIRES_IN_MS_DEFAULT INT64_C(1800000)
#define CURRENCY_DEFAULT            TEXT("CNY")

/* Some units of one SKU. An order has one line per SKU. */
struct line {
    struct text sku;
    int64_t quantity;
    int64_t restocked;

    struct stock *stock; /* Gathered. */
};

typedef VECTOR_OF(struct line) line_vector;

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

    struct trade *trade;             /* Gathered, while it is awaited. */
    struct transaction *transaction; /* Gathered for pruning. */
};

struct refund_link {
    struct text id;

    struct refund *refund; /* Gathered. */
};

struct step {
    int64_t at_ms;
    enum order_state state;
    enum order_cause cause;
    struct text reason; /* The shop's, for a cancellation. */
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

/* An entry in the index of a buyer's orders. Its id is the buyer and the order's number. */
struct purchase {
    struct record record;
    struct text order_id, sale_id;
};

static inline bool order_state_is_open(enum order_state state)
{
    return state == ORDER_QUEUED || state == ORDER_PENDING || state == ORDER_CLOSING;
}

struct line *order_line(const line_vector *lines, struct text sku);

/* A copy of `lines` in which lines of one SKU count together. */
line_vector order_merge_lines(struct txn *txn, const line_vector *lines);

/* Ask for all that a change of state can touch. Harmless on an order that does not exist. */
void order_gather(struct txn *txn, struct order *order);

/* Ask for an order, settle it, and gather it for a change. */
struct order *order_open(struct txn *txn, struct text id);

/* The order must be gathered, the move allowed, and any units that it takes checked for. */
void order_move(struct txn *txn, struct order *order, enum order_state state,
                enum order_cause cause);

/* Add to the history. Only a cancellation of a closing or expired order can be other than a move.
 */
void order_add_step(struct txn *txn, struct order *order, enum order_cause cause);

/* The step that brought it to its state. */
const struct step *order_last_move(const struct order *order);

/* When a pending or closing order next moves by itself, unless a restore protects it. */
int64_t order_due_at_ms(const struct order *order);

/* Make the move of a gathered order that is due now, or else set its next deadline. */
void order_keep_time(struct txn *txn, struct order *order);

/* Note a change other than of state, which restarts a finished order's retention. */
void order_touch(struct txn *txn, struct order *order);

/* Enter a new order in, or strike one from, the index of its buyer. */
void order_index(struct txn *txn, const struct order *order, bool present);

void order_settle(struct txn *txn, struct record *record);
void order_prune(struct txn *txn, struct record *record);

#endif
