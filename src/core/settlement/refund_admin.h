/* An operator's requests about a refund that is owed: resolve it, retry it, stop it.
 *
 * Invariants:
 * - Once a refund has succeeded or been written off, every request is refused as ALREADY_RESOLVED,
 *   except a repeat of the one that resolved it.
 * - A refund that is processing cannot be resolved until it is stopped. */
#ifndef LAPSE_CORE_SETTLEMENT_REFUND_ADMIN_H
#define LAPSE_CORE_SETTLEMENT_REFUND_ADMIN_H

#include "core/payment/refund.h"

struct refund_resolve {
    struct text id, note;
    int64_t state; /* Succeeded, failed or written off. */
    int64_t expected_state;
};

/* Record what an operator did about the refund. REFUND_CHANGED if `expected_state` is given and is
 * not its state. */
enum outcome refund_resolve(struct txn *txn, const struct refund_resolve *resolve,
                            struct verdict *verdict);

/* Have the provider, or else the shop, try an owed refund again. */
enum outcome refund_retry(struct txn *txn, struct text id, struct verdict *verdict);

/* Stop sending a processing refund. It becomes failed, and so can be resolved or retried. */
enum outcome refund_stop(struct txn *txn, struct text id, struct verdict *verdict);

#endif
