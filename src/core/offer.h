/* Making and editing a sale. An offer states the whole sale; putting it moves the difference
 * between the SKUs' stock and the sale, for all items or for none. */
#ifndef LAPSE_CORE_OFFER_H
#define LAPSE_CORE_OFFER_H

#include "core/ledger.h"
#include "core/outcome.h"

struct offer_item {
    struct text sku, data;
    int64_t quantity, price, limit_per_buyer;
};

struct offer {
    uint64_t fingerprint; /* Of the fields as they were sent: equal for a repeat. */
    struct text id, name, topic, data;
    int64_t starts_at_ms, ends_at_ms, expires_in_ms;
    int64_t limit_per_buyer, max_open_per_buyer, queue_limit;
    VECTOR_OF(struct offer_item) items;
};

enum outcome offer_put(struct ledger *ledger, const struct offer *offer, struct verdict *verdict);

#endif
