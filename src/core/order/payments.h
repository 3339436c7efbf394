/* What an order's payments and refunds come to, and the closing of its trades. */
#ifndef LAPSE_CORE_ORDER_PAYMENTS_H
#define LAPSE_CORE_ORDER_PAYMENTS_H

#include "core/order/order.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"

static inline bool payment_is_awaited(const struct payment *payment)
{
    return payment->status == PAYMENT_OPENING || payment->status == PAYMENT_OPEN;
}

bool payment_any_awaited(const struct order *order);

/* The payment that paid the order, or NULL. */
const struct payment *payment_that_paid(const struct order *order);

/* The refund that a gathered order's payment became, or NULL if it paid the order. */
struct refund *payment_refund(const struct order *order, const struct payment *payment);

/* Of the payment that paid an order whose refunds are gathered: what has gone back, and what can
 * still be asked for. The latter is ABSENT if that payment named no amount. */
int64_t refund_amount_refunded(const struct order *order);
int64_t refund_amount_refundable(const struct order *order);

/* Of an entry of a gathered order: its trade is being opened, or is open. */
bool payment_is_live(const struct payment *entry);

/* The order's first entry for a trade; NULL if it has none. */
struct payment *order_find_trade(const struct order *order, struct text trade_id);

/* The same for a trade that is known to be the order's. */
struct payment *order_trade_entry(const struct order *order, struct text trade_id);

/* Whether the order has a trade that the buyer could be paying now, and so must keep its stock. */
bool order_awaits_trade(const struct order *order);

/* Start closing one of a gathered order's trades, or all that are live. */
void order_close_trade(struct txn *txn, struct order *order, struct trade *trade);
void order_close_trades(struct txn *txn, struct order *order);

/* Whether it has expired, and a late payment may take its stock again. */
bool order_may_revive(const struct order *order);

/* Whether money that came now, or later, could still pay the order. */
bool payment_is_welcome(const struct order *order);

#endif
