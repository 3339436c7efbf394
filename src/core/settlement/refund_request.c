#include "core/settlement/refund_request.h"

#include "core/order/hold.h"
#include "core/order/lifecycle.h"
#include "core/settlement/refunding.h"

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
    return amount <= number_or(order_amount_refundable(order), amount) ? OUTCOME_OK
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
    refund_create(txn, order, payment_that_paid(order), refund);
    return OUTCOME_OK;
}
