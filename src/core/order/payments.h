/* Queries about an order's payments and refunds, and the closing of its trades.
 *
 * Invariants:
 * - Each trade of an order has an entry among its payments, and a further entry for each further
 *   transaction that paid it.
 * - Only a pending order has live trades: leaving that state starts closing them.
 * - The amount that is refundable is never negative. */
#ifndef LAPSE_CORE_ORDER_PAYMENTS_H
#define LAPSE_CORE_ORDER_PAYMENTS_H

#include "core/order/order.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"

/* Whether the entry is a trade that has not been paid, and that the order still waits for. */
static inline bool payment_is_awaited(const struct payment *payment)
{
    return payment->status == PAYMENT_OPENING || payment->status == PAYMENT_OPEN;
}

bool payment_any_awaited(const struct order *order);

/* The payment that paid the order, or NULL. */
const struct payment *payment_that_paid(const struct order *order);

/* The refund that a gathered order's payment became, or NULL if it became none. */
struct refund *payment_refund(const struct order *order, const struct payment *payment);

/* Of the payment that paid the order: how much has been refunded, and how much can still be
 * requested. The latter is ABSENT if that payment named no amount. The refunds must be gathered. */
int64_t order_amount_refunded(const struct order *order);
int64_t order_amount_refundable(const struct order *order);

/* Whether an entry of a gathered order is awaited, and its trade is being created or is open. */
bool payment_is_live(const struct payment *entry);

/* The order's first entry for a trade; NULL if it has none. */
struct payment *order_find_trade(const struct order *order, struct text trade_id);

/* The same for a trade that is known to be the order's. Never NULL. */
struct payment *order_trade_entry(const struct order *order, struct text trade_id);

/* Whether the order has a trade that the buyer could be paying now, and so must keep its stock. */
bool order_awaits_trade(const struct order *order);

/* Start closing one live trade of a gathered order, or all of them. */
void order_close_trade(struct txn *txn, struct order *order, struct trade *trade);
void order_close_trades(struct txn *txn, struct order *order);

/* Whether the order has expired, and a late payment may take its stock again. */
bool order_may_revive(const struct order *order);

/* Whether a payment that arrived now or later could still pay the order. */
bool order_accepts_payment(const struct order *order);

#endif
