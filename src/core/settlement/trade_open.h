/* Opening a trade for an order. */
#ifndef LAPSE_CORE_SETTLEMENT_TRADE_OPEN_H
#define LAPSE_CORE_SETTLEMENT_TRADE_OPEN_H

#include "core/order/payments.h"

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

#endif
