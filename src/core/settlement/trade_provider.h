/* What a provider's answers and notices make of a trade, and of its order. */
#ifndef LAPSE_CORE_SETTLEMENT_TRADE_PROVIDER_H
#define LAPSE_CORE_SETTLEMENT_TRADE_PROVIDER_H

#include "core/order/payments.h"

/* Take in a provider's answer or notice. Repeats, and any order of arrival, are harmless. */
enum outcome trade_apply_report(struct txn *txn, const struct provider_report *report,
                                struct verdict *verdict);

#endif
