/* The shop's report of one charge that covers several orders. Each order's share is what it costs,
 * less any parts, and is recorded as a payment of its own under the one transaction id.
 *
 * Invariants:
 * - The shares add up to the charge, and are recorded in one commit or not at all.
 * - Each share counts, or becomes a refund, by the rules of payment.h. */
#ifndef LAPSE_CORE_SETTLEMENT_COMBINED_PAYMENT_H
#define LAPSE_CORE_SETTLEMENT_COMBINED_PAYMENT_H

#include "core/settlement/payment.h"

struct combined_payment {
    struct payment_report report; /* Its amount is the whole charge. It names no order. */
    text_vector order_ids;

    VECTOR_OF(struct order *) orders; /* Set by the rule, in the txn's memory. */
};

/* OK if the charge is recorded, now or earlier, whatever became of each share. A refusal that is
 * about one order names it. */
enum outcome combined_payment_report(struct txn *txn, struct combined_payment *combined,
                                     struct verdict *verdict);

#endif
