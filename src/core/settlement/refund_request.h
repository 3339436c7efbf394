/* The shop's request to refund part or all of a paid order, and to restock its items.
 *
 * Invariants:
 * - A request is accepted only up to the amount that is still refundable, if the payment named one.
 * - It makes a refund for each payment that it draws on, the latest first, and takes no more from
 *   one than is refundable of that.
 * - The units go back on sale in the commit that creates the refund, whatever becomes of the
 *   money. */
#ifndef LAPSE_CORE_SETTLEMENT_REFUND_REQUEST_H
#define LAPSE_CORE_SETTLEMENT_REFUND_REQUEST_H

#include "core/stock/line.h"

struct refund_request {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text order_id, id, note;
    struct text transaction_id; /* If present, the only payment to draw on. */
    int64_t amount;
    line_vector restock;
};

/* OK for a new refund and for a repeat; the same id with other content is ID_CONFLICT. The
 * verdict's record is the order. */
enum outcome refund_request(struct txn *txn, const struct refund_request *request,
                            struct verdict *verdict);

#endif
