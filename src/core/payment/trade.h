/* A trade is one chance to pay an order at a provider. It has its own record because it can outlive
 * the order's closing: it is finished only when the provider has said that it is paid or closed.
 *
 * The order's entry for it says whether it still keeps the order's stock, which it does from when
 * its code may have been shown until it can no longer be paid, or the order stops waiting. Money
 * that comes after that is refunded. The amount and the order are always the stored ones. */
#ifndef LAPSE_CORE_PAYMENT_TRADE_H
#define LAPSE_CORE_PAYMENT_TRADE_H

#include "core/payment/provider_op.h"

#define DESCRIPTION_BYTES_MAX 127

/* The numbers are stored: add at the end. */
enum trade_state {
    TRADE_CREATING,
    TRADE_OPEN,
    TRADE_CLOSING,
    TRADE_REVERSING, /* It is being reversed, so no payment of it can be honoured. */
    TRADE_CLOSED,
    TRADE_PAID,
    TRADE_UNSCANNED, /* Its code expired unscanned. It is not reversed while money could still pay
                        its order, but only watched. */
    TRADE_STATE_COUNT
};

struct trade {
    struct record record;
    enum trade_state state;
    struct provider_op op;
    struct text order_id, topic, currency, description, scheme;
    int64_t amount;
    int64_t created_at_ms, expires_at_ms; /* The expiry that the provider was given. */
    struct text code_url, qr;             /* Kept only while it is open. */
    struct text error;                    /* Why it could not be created. */
    bool refused;
};

extern const struct kind trade_kind;

/* Change its state, which ends its provider op. An unfinished one needs trade_schedule() next. */
void trade_set_state(struct txn *txn, struct trade *trade, enum trade_state state);

/* Set its provider op, in the lane that its state calls for. */
void trade_schedule(struct txn *txn, struct trade *trade, enum op_kind kind, int64_t at_ms);

static inline bool trade_is_finished(const struct trade *trade)
{
    return !trade->op.is_set;
}

#endif
