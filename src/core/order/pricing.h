/* What an order costs: its lines' prices, its currency, and their sum with its charges.
 *
 * Invariants:
 * - A line keeps the price that it was added at, whatever becomes of its SKU's or its sale's.
 * - A price that has a currency is only ever in an order of that currency.
 * - An amount that is worked out is from 0 to AMOUNT_MAX, and leaves out no line. */
#ifndef LAPSE_CORE_ORDER_PRICING_H
#define LAPSE_CORE_ORDER_PRICING_H

#include "core/order/order.h"

/* Price the lines of a gathered draft, whose SKUs are known to be on sale. `kept` has the lines
 * that the order has already, or is NULL for a new one. A draft without a currency takes theirs. */
enum outcome pricing_fill(struct order *draft, const line_vector *kept, struct verdict *verdict);

/* Work out the amount from the prices and the charges. With none of either it is ABSENT. */
enum outcome pricing_add_up(const struct order *order, int64_t *amount, struct verdict *verdict);

#endif
