/* Making refunds, and moving them from state to state. */
#ifndef LAPSE_CORE_SETTLEMENT_REFUNDING_H
#define LAPSE_CORE_SETTLEMENT_REFUNDING_H

#include "core/order/payments.h"
#include "core/payment/transaction.h"

struct refund_request {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text order_id, id;
    int64_t amount;
    line_vector restock;
};

enum outcome refund_request(struct txn *txn, const struct refund_request *request,
                            struct verdict *verdict);

/* Turn the whole of a payment into a refund. */
void refund_gather_for_creation(struct txn *txn);
struct refund *refund_payment(struct txn *txn, struct order *order, struct payment *payment,
                              enum refund_reason reason);

/* Verified money for a trade that we do not have: a person must decide what it was for. */
void refund_stray_payment(struct txn *txn, struct payment *payment,
                          struct transaction *transaction);

/* Ask for the refund's order, and settle it. NULL if it has none, here and in the four below. */
struct order *refund_open_order(struct txn *txn, const struct refund *refund);

/* Every change of state, with its op and its event. */
void refund_move(struct txn *txn, struct order *order, struct refund *refund,
                 enum refund_state state, struct text error);

/* Fail a processing refund that the provider has not refused. If it was ever sent, it is watched.
 */
void refund_halt(struct txn *txn, struct order *order, struct refund *refund, struct text error);

/* Emits an event if that stalls it. */
void refund_set_setbacks(struct txn *txn, struct order *order, struct refund *refund,
                         int64_t setbacks);

/* Note a change, which restarts the retention of the refund and its order. */
void refund_touch(struct txn *txn, struct order *order, struct refund *refund);

/* Have it sent to its provider, without waiting out its backoff. */
void refund_send_now(struct txn *txn, struct refund *refund);

#endif
