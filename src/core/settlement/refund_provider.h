/* A refund's dealings with the provider that took the money: when it is sent, and what each answer
 * makes of it. It is sent under one number until the provider has accepted or refused it, so no
 * repeat can pay the buyer twice.
 *
 * A refund that a person has stopped is sent no more, but is asked about until the provider has
 * said how it ended: a call that was already made cannot be taken back. */
#ifndef LAPSE_CORE_SETTLEMENT_REFUND_PROVIDER_H
#define LAPSE_CORE_SETTLEMENT_REFUND_PROVIDER_H

#include "core/settlement/refunding.h"

/* The refund's op is due. OK if it may be made now; WAITING if it has been put off, because
 * another refund of its trade was sent less than `gap_ms` ago. */
enum outcome refund_take_turn(struct txn *txn, struct refund *refund, int64_t gap_ms);

/* Take in the provider's answer to a refund's op. */
enum outcome refund_apply_report(struct txn *txn, const struct provider_report *report);

/* The provider has given a trade of this gathered order back by itself. */
void refund_reversed(struct txn *txn, struct order *order, struct text trade_id);

/* No node has the refund's provider, so nobody would ever take its op. */
void refund_lose_provider(struct txn *txn, struct record *record);

#endif
