/* A trade is one chance to pay an order at a provider. It has its own record because it can outlive
 * the order's closing: it is finished only when the provider has said that it is paid or closed.
 *
 * The order's entry for it says whether it still keeps the order's stock, which it does from when
 * its code may have been shown until it can no longer be paid, or the order stops waiting. Money
 * that comes after that is refunded. The amount and the order are always the stored ones. */
#ifndef LAPSE_CORE_PAYMENT_TRADE_H
#define LAPSE_CORE_PAYMENT_TRADE_H

#include "core/order/order.h"
#include "core/payment/provider_op.h"
#include "core/txn/outcome.h"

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

struct trade_request {
    const struct provider_policy *policy;
    struct text order_id, description;
    struct text replaces; /* A trade of the order to close, so that another is opened. */
    struct text new_id;   /* Random, for the trade if one has to be made. */

    /* The rule's own: which trade this request follows, from one run to the next. */
    char followed[33];
};

/* Open a trade, or find the one that is open. WAITING until the provider has given its code. */
enum outcome trade_open(struct txn *txn, struct trade_request *request, struct verdict *verdict);

/* Take in a provider's answer or notice. Repeats, and any order of arrival, are harmless. */
enum outcome trade_apply_report(struct txn *txn, const struct provider_report *report,
                                struct verdict *verdict);

/* Whether the gathered order has a trade that the buyer could be paying now. */
bool trade_keeps_stock(const struct order *order);

/* The gathered order is no longer pending: start closing its trades. */
void trade_close_all(struct txn *txn, struct order *order);

static inline bool trade_is_finished(const struct trade *trade)
{
    return !trade->op.is_set;
}

#endif
