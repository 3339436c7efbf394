/* What a person decides about a refund that is owed. Once it has succeeded or been written off,
 * all is refused but a repeat of the call that made it so. */
#ifndef LAPSE_CORE_SETTLEMENT_REFUND_ADMIN_H
#define LAPSE_CORE_SETTLEMENT_REFUND_ADMIN_H

#include "core/settlement/refunding.h"

struct refund_resolve {
    struct text id, note, by;
    int64_t state; /* Succeeded, failed or written off. */
    int64_t expected_state;
};

enum outcome refund_resolve(struct txn *txn, const struct refund_resolve *resolve,
                            struct verdict *verdict);

/* Have the provider, or else the shop, try an owed refund again. */
enum outcome refund_retry(struct txn *txn, struct text id, struct verdict *verdict);

/* Send a processing refund no more. It fails, and so can be resolved or retried. */
enum outcome refund_stop(struct txn *txn, struct text id, struct verdict *verdict);

#endif
