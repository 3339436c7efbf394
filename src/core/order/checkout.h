/* The shop's requests about an unpaid order: place it, cancel it, extend it.
 *
 * Invariants:
 * - An order holds all its items or none, and a refused order is not stored.
 * - A repeat of a placement returns the order, even if the stock has since sold out.
 * - Extending only moves a deadline later, and never that of a trade which is still open. */
#ifndef LAPSE_CORE_ORDER_CHECKOUT_H
#define LAPSE_CORE_ORDER_CHECKOUT_H

#include "core/order/order.h"

/* A request to place an order. */
struct order_input {
    struct order order; /* The fields that the caller gave, and their fingerprint. */
    int64_t expires_in_ms;
    bool queue;
};

/* What a cancellation does with money that the buyer is paying at that moment. */
enum if_paid {
    IF_PAID_KEEP, /* The order keeps its stock until its trades are closed, and may yet be paid. */
    IF_PAID_REFUND, /* It is cancelled at once, and the money is refunded as late. */
};

struct checkout_cancel {
    struct text id, reason;
    int64_t if_paid;
};

struct checkout_extend {
    struct text id, reason;
    int64_t expires_at_ms;
};

/* CREATED if the order has its units, ACCEPTED if it is queued for them, OK for a repeat. */
enum outcome checkout_place(struct txn *txn, const struct order_input *input,
                            struct verdict *verdict);

/* OK if the order is now closed and unpaid, ACCEPTED if it is closing until its trades are closed,
 * or ALREADY_PAID. */
enum outcome checkout_cancel(struct txn *txn, const struct checkout_cancel *cancel,
                             struct verdict *verdict);

/* Move a pending order's deadline. A time that is not later is OK, and changes nothing. */
enum outcome checkout_extend(struct txn *txn, const struct checkout_extend *extend,
                             struct verdict *verdict);

/* Check a draft's lines against the rules that need no record. */
enum outcome checkout_check_lines(const struct order *draft, struct verdict *verdict);

/* Whether a gathered order that holds nothing may take its units now: its buyer is within the
 * limits, and the units are available. Call usage_settle_others() first. */
enum outcome checkout_has_units(const struct order *order, struct verdict *verdict);

/* The same, and its sales are live. */
enum outcome checkout_admits(const struct order *order, struct verdict *verdict);

#endif
