/* Making and editing a sale. A sale put states the whole sale; putting it moves the difference
 * between the SKUs' stock and the sale, for all items or for none. */
#ifndef LAPSE_CORE_SALE_SALE_PUT_H
#define LAPSE_CORE_SALE_SALE_PUT_H

#include "core/txn/outcome.h"
#include "core/txn/txn.h"

#define LIMIT_PER_BUYER_DEFAULT 1
#define QUEUE_LIMIT_DEFAULT     10000

struct sale_put_item {
    struct text sku, data;
    int64_t quantity, price, limit_per_buyer;
};

struct sale_put {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text id, name, topic, data;
    int64_t starts_at_ms, ends_at_ms, expires_in_ms;
    int64_t limit_per_buyer, max_open_per_buyer, queue_limit;
    VECTOR_OF(struct sale_put_item) items;
};

enum outcome sale_put(struct txn *txn, const struct sale_put *put, struct verdict *verdict);

#endif
