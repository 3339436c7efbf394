#include "core/settlement/refunding.h"

#include <inttypes.h>

#include "core/order/hold.h"
#include "core/order/lifecycle.h"
#include "core/txn/sequence.h"

static const enum event_type event_of_state[REFUND_STATE_COUNT] = {
    [REFUND_SUCCEEDED] = EVENT_REFUND_SUCCEEDED,
    [REFUND_FAILED] = EVENT_REFUND_FAILED,
    [REFUND_DUE] = EVENT_REFUND_DUE,
    [REFUND_PROCESSING] = EVENT_REFUND_DUE,
    [REFUND_WRITTEN_OFF] = EVENT_REFUND_WRITTEN_OFF,
};

/* Changes */

static void count(struct totals *totals, const struct refund *refund, int64_t change)
{
    if (refund->record.exists) {
        totals->refunds_due += refund->state == REFUND_DUE ? change : 0;
        totals->refunds_processing += refund->state == REFUND_PROCESSING ? change : 0;
        totals->refunds_failed += refund->state == REFUND_FAILED ? change : 0;
        totals->refunds_stalled += refund_is_stalled(refund) ? change : 0;
    }
}

struct order *refund_open_order(struct txn *txn, const struct refund *refund)
{
    return refund->order_id.at ? record_open(txn, &order_kind, refund->order_id) : NULL;
}

void refund_touch(struct txn *txn, struct order *order, struct refund *refund)
{
    txn_save(txn, &refund->record);
    if (order != NULL) {
        order_touch(txn, order);
    } else {
        txn_schedule(txn, LANE_PRUNING, txn->now_ms, &refund->record);
    }
}

static void emit(struct txn *txn, const struct order *order, struct refund *refund,
                 enum event_type type)
{
    txn_emit(txn, type, order ? order->topic : TEXT_ABSENT, &refund->record);
}

static struct text reference_of(struct txn *txn, uint64_t unique, int64_t number)
{
    return arena_format(&txn->arena, "rf_%016" PRIx64 "_%" PRIx64, unique, (uint64_t)number);
}

void refund_send_now(struct txn *txn, struct refund *refund)
{
    if (refund->reference_is_spent) {
        /* A restored store comes to the same number, so the provider can tell a repeat. */
        refund->reference = reference_of(txn, text_hash(refund->reference, 0), refund->number);
        refund->reference_is_spent = false;
    }
    refund->op.tries = 0;
    refund->is_doubted = refund->is_accepted = false;
    provider_op_set(txn, &refund->record, &refund->op, OP_REFUND, OP_LANE_REFUNDING, txn->now_ms);
}

void refund_move(struct txn *txn, struct order *order, struct refund *refund,
                 enum refund_state state, struct text error)
{
    bool is_under_way = state == REFUND_DUE || state == REFUND_PROCESSING;

    count(&txn->totals, refund, -1);
    if (state == REFUND_PROCESSING) {
        refund_send_now(txn, refund);
    } else if (state == REFUND_SUCCEEDED || refund->state == REFUND_PROCESSING) {
        provider_op_clear(txn, &refund->record, &refund->op);
    }
    refund->state = state;
    refund->error = error;
    refund->setbacks = 0;
    refund->resolved_at_ms = is_under_way ? ABSENT : txn->now_ms;
    refund_touch(txn, order, refund);
    count(&txn->totals, refund, +1);
    emit(txn, order, refund, event_of_state[state]);
}

void refund_halt(struct txn *txn, struct order *order, struct refund *refund, struct text error)
{
    refund_move(txn, order, refund, REFUND_FAILED, error);
    if (refund->sent_at_ms != 0) {
        refund->op.tries = 0;
        provider_op_set(txn, &refund->record, &refund->op, OP_REFUND_QUERY, OP_LANE_WATCHING,
                        txn->now_ms);
    }
}

void refund_set_setbacks(struct txn *txn, struct order *order, struct refund *refund,
                         int64_t setbacks)
{
    bool was_stalled = refund_is_stalled(refund);

    count(&txn->totals, refund, -1);
    refund->setbacks = setbacks;
    count(&txn->totals, refund, +1);
    txn_save(txn, &refund->record);
    if (refund_is_stalled(refund) && !was_stalled) {
        emit(txn, order, refund, EVENT_REFUND_STALLED);
    }
}

/* New refunds */

void refund_gather_for_creation(struct txn *txn)
{
    sequence_last_page(txn, SEQUENCE_REFUNDS, txn->totals.refunds_made);
}

/* Nobody can have used it: none knows the token before the batch commits, and no store that is
 * restored or made afresh will draw it again. */
static struct text new_reference(struct txn *txn, int64_t number)
{
    return reference_of(txn, txn->token, number);
}

/* The caller has set what is particular to this refund. */
static void enter(struct txn *txn, struct order *order, const struct payment *payment,
                  struct refund *refund)
{
    refund->number = txn->totals.refunds_made++;
    refund->reference = payment->provider.at ? new_reference(txn, refund->number) : TEXT_ABSENT;
    refund->resolved_as = ABSENT;
    refund->transaction_id = payment->transaction_id;
    refund->currency = payment->currency;
    refund->op.provider = payment->provider;
    refund->trade_id = payment->trade_id;
    refund->paid = payment->amount;
    refund->created_at_ms = txn->now_ms;
    sequence_add(txn, sequence_last_page(txn, SEQUENCE_REFUNDS, refund->number), refund->number,
                 refund->record.id);
    enum refund_state state = REFUND_DUE;
    if (order != NULL) {
        refund->order_id = order->record.id;
        refund->currency = text_or(payment->currency, order->currency);
        *ARENA_PUSH(&txn->arena, order->refunds) =
            (struct refund_link){refund->record.id, .refund = refund};
        state = payment->provider.at ? REFUND_PROCESSING : REFUND_DUE;
    }
    refund_move(txn, order, refund, refund->amount == 0 ? REFUND_SUCCEEDED : state, refund->error);
}

static struct refund *draft_for(struct txn *txn, struct payment *payment, enum refund_reason reason)
{
    payment->refund_id = new_reference(txn, txn->totals.refunds_made);
    struct refund *refund = txn_record(txn, &refund_kind, payment->refund_id);

    refund->reason = reason;
    refund->amount = payment->amount;
    return refund;
}

struct refund *refund_payment(struct txn *txn, struct order *order, struct payment *payment,
                              enum refund_reason reason)
{
    struct refund *refund = draft_for(txn, payment, reason);

    enter(txn, order, payment, refund);
    return refund;
}

void refund_stray_payment(struct txn *txn, struct payment *payment, struct transaction *transaction)
{
    struct refund *refund = draft_for(txn, payment, REFUND_UNKNOWN_TRADE);

    /* After a restore, the shop may have reported this very payment for its order. */
    if (transaction->record.exists && transaction->uses.at[0].order_id.at != NULL) {
        refund->error = arena_format(&txn->arena,
                                     "Order %.*s has a payment with the same transaction id. If "
                                     "that is the same money, write this refund off.",
                                     TEXT_ARGS(transaction->uses.at[0].order_id));
    }
    transaction_add(txn, transaction, (struct transaction_use){.trade_id = payment->trade_id});
    enter(txn, NULL, payment, refund);
}

/* What the shop asks for */

static enum outcome check_request(const struct order *order, int64_t amount,
                                  const line_vector *restock, struct verdict *verdict)
{
    if (order->state != ORDER_PAID) {
        return OUTCOME_NOT_PAID;
    }
    size_t requested = 0;
    for (size_t i = 0; i < order->refunds.count; i++) {
        requested += order->refunds.at[i].refund->reason == REFUND_REQUESTED;
    }
    if (requested >= ORDER_REFUNDS_MAX) {
        return OUTCOME_ORDER_FULL;
    }
    for (size_t i = 0; i < restock->count; i++) {
        const struct line *line = line_find(&order->lines, restock->at[i].sku);
        if (line == NULL || restock->at[i].quantity > line->quantity - line->restocked) {
            verdict->sku = restock->at[i].sku;
            verdict->advice = "With earlier refunds, that restocks more than was bought.";
            return OUTCOME_REFUND_TOO_LARGE;
        }
    }
    return amount <= number_or(refund_amount_refundable(order), amount) ? OUTCOME_OK
                                                                        : OUTCOME_REFUND_TOO_LARGE;
}

enum outcome refund_request(struct txn *txn, const struct refund_request *request,
                            struct verdict *verdict)
{
    if (request->amount == 0 && request->restock.count == 0) {
        return verdict_invalid(verdict, "amount", "can be 0 only with restock");
    }
    struct order *order = order_open(txn, request->order_id);
    struct refund *refund = txn_get(txn, &refund_kind, request->id);
    refund_gather_for_creation(txn);
    enum outcome outcome = record_found(txn, &order->record, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (refund->record.exists) {
        bool same = refund->reason == REFUND_REQUESTED &&
                    refund->fingerprint == request->fingerprint &&
                    text_equal(refund->order_id, request->order_id);
        return same ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (!id_is_addressable(request->id)) {
        return verdict_unaddressable(verdict, "id");
    }
    line_vector restock = lines_merge(txn, &request->restock);
    outcome = check_request(order, request->amount, &restock, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }

    for (size_t i = 0; i < restock.count; i++) {
        hold_restock(txn, order, line_find(&order->lines, restock.at[i].sku),
                     restock.at[i].quantity);
    }
    refund->reason = REFUND_REQUESTED;
    refund->fingerprint = request->fingerprint;
    refund->amount = request->amount;
    refund->restock = restock;
    enter(txn, order, payment_that_paid(order), refund);
    return OUTCOME_OK;
}
