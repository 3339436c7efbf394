/* How an order's units move: held, then sold or released, and perhaps restocked. An order in a sale
 * draws on the sale's allotment, any other on what its SKUs have available. A move covers all the
 * order's lines, and cannot fail halfway. The order must be gathered. */
#ifndef LAPSE_CORE_ORDER_HOLD_H
#define LAPSE_CORE_ORDER_HOLD_H

#include "core/order/order.h"
#include "core/txn/outcome.h"

/* Whether the order may take its units now, as a newcomer who overtakes nobody in a queue. Of
 * several refusals it gives the most lasting, so `all_held` means that waiting could help. */
enum outcome hold_check(const struct order *order, struct verdict *verdict);

void hold_take(struct txn *txn, struct order *order);
void hold_release(struct txn *txn, struct order *order);
void hold_sell(struct txn *txn, struct order *order);

/* Put sold units of one line back on sale. */
void hold_restock(struct txn *txn, struct order *order, struct line *line, int64_t quantity);

#endif
