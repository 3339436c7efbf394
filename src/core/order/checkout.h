/* What a shop asks of an order before it is paid: to place it, to cancel it, to extend it. */
#ifndef LAPSE_CORE_ORDER_CHECKOUT_H
#define LAPSE_CORE_ORDER_CHECKOUT_H

#include "core/order/order.h"
#include "core/txn/outcome.h"

/* What a cancellation does with money that the buyer is paying at that moment. */
enum if_paid {
    IF_PAID_KEEP, /* The order keeps its stock until its trades are closed, and may yet be paid. */
    IF_PAID_REFUND, /* It is cancelled at once, so the money is late. */
};

struct checkout_cancel {
    struct text id, reason;
    int64_t if_paid;
};

struct checkout_extend {
    struct text id;
    int64_t expires_at_ms;
};

enum outcome checkout_place(struct txn *txn, const struct order_input *input,
                            struct verdict *verdict);
enum outcome checkout_cancel(struct txn *txn, const struct checkout_cancel *cancel,
                             struct verdict *verdict);
enum outcome checkout_extend(struct txn *txn, const struct checkout_extend *extend,
                             struct verdict *verdict);

/* Whether a gathered order that holds nothing may have its units now: its sale is live, its buyer
 * is within the limits, and the units are there. */
enum outcome checkout_admits(const struct order *order, struct verdict *verdict);

#endif
