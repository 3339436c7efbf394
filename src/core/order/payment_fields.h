/* How a payment is stored and shown: inside its order, and by itself in a list of payments. */
#ifndef LAPSE_CORE_ORDER_PAYMENT_FIELDS_H
#define LAPSE_CORE_ORDER_PAYMENT_FIELDS_H

#include "core/order/order.h"

extern const struct shape payment_shape;

/* The kind of what payment_receipt() makes. It is never stored. */
extern const struct kind receipt_kind;

/* A received payment of a settled order, as a record of its own. It borrows from the order. */
struct record *payment_receipt(const struct order *order, const struct payment *payment,
                               struct arena *arena);

#endif
