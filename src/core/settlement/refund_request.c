#include "core/settlement/refund_request.h"

#include "core/order/hold.h"
#include "core/order/lifecycle.h"
#include "core/order/refunding.h"

/* The order's line that a restock means. Without a sale, that is the one from the SKU's own stock,
 * or else its only one. */
static enum outcome find_line(const struct order *order, const struct line *wanted,
                              const struct line **line, struct verdict *verdict)
{
    *line = line_find(&order->lines, wanted->sku, wanted->sale_id);
    if (*line != NULL || wanted->sale_id.at != NULL) {
        return *line ? OUTCOME_OK : OUTCOME_REFUND_TOO_LARGE;
    }
    for (size_t i = 0; i < order->lines.count; i++) {
        if (!text_equal(order->lines.at[i].sku, wanted->sku)) {
            continue;
        }
        if (*line != NULL) {
            return verdict_invalid(verdict, "restock",
                                   "has a SKU that was bought in several sales: name the `sale`");
        }
        *line = &order->lines.at[i];
    }
    return *line ? OUTCOME_OK : OUTCOME_REFUND_TOO_LARGE;
}

static enum outcome add_restock(struct txn *txn, const struct order *order,
                                const struct line *wanted, line_vector *restock,
                                struct verdict *verdict)
{
    const struct line *line;
    enum outcome outcome = find_line(order, wanted, &line, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    struct line *merged = lines_add(txn, restock, wanted, line->sale_id);
    merged->price = line->price;
    return merged->quantity <= line->quantity - line->restocked ? OUTCOME_OK
                                                                : OUTCOME_REFUND_TOO_LARGE;
}

static enum outcome list_restock(struct txn *txn, const struct order *order,
                                 const struct refund_request *request, line_vector *restock,
                                 struct verdict *verdict)
{
    for (size_t i = 0; i < request->restock.count; i++) {
        enum outcome outcome = add_restock(txn, order, &request->restock.at[i], restock, verdict);
        if (outcome == OUTCOME_REFUND_TOO_LARGE) {
            verdict->advice = "With earlier refunds, that restocks more than was bought.";
        }
        if (outcome != OUTCOME_OK) {
            verdict->sku = request->restock.at[i].sku;
            return outcome;
        }
    }
    return OUTCOME_OK;
}

static bool may_draw_on(const struct refund_request *request, const struct payment *payment)
{
    return payment_counts(payment) &&
           text_equal(text_or(request->transaction_id, payment->transaction_id),
                      payment->transaction_id);
}

/* How much of `amount` the payment can return. */
static int64_t share_of(const struct order *order, const struct payment *payment, int64_t amount)
{
    return MIN(amount, number_or(payment_amount_refundable(order, payment), amount));
}

static enum outcome check_money(const struct order *order, const struct refund_request *request,
                                struct verdict *verdict)
{
    int64_t left = request->amount;
    bool has_payment = request->transaction_id.at == NULL;

    for (size_t i = 0; i < order->payments.count; i++) {
        if (may_draw_on(request, &order->payments.at[i])) {
            has_payment = true;
            left -= share_of(order, &order->payments.at[i], left);
        }
    }
    if (!has_payment) {
        return verdict_invalid(verdict, "transaction_id", "must be one that paid this order");
    }
    return left == 0 ? OUTCOME_OK : OUTCOME_REFUND_TOO_LARGE;
}

static enum outcome check_order(const struct order *order)
{
    size_t requested = 0;

    if (order->state != ORDER_PAID) {
        return OUTCOME_NOT_PAID;
    }
    for (size_t i = 0; i < order->refunds.count; i++) {
        requested += order->refunds.at[i].refund->reason == REFUND_REQUESTED;
    }
    return requested < ORDER_REFUNDS_MAX ? OUTCOME_OK : OUTCOME_ORDER_FULL;
}

static void create_refunds(struct txn *txn, struct order *order,
                           const struct refund_request *request, struct refund *first)
{
    static const struct payment of_free_order = {.status = PAYMENT_RECEIVED};
    int64_t left = request->amount;

    for (size_t i = order->payments.count; i-- > 0 && (left > 0 || !first->record.exists);) {
        const struct payment *payment = &order->payments.at[i];
        if (!may_draw_on(request, payment)) {
            continue;
        }
        int64_t share = share_of(order, payment, left);
        if (share == 0 && left > 0) {
            continue;
        }
        struct refund *refund = first->record.exists ? refund_draft(txn) : first;
        refund->part_of = refund == first ? TEXT_ABSENT : request->id;
        refund->reason = REFUND_REQUESTED;
        refund->amount = share;
        left -= share;
        refund_create(txn, order, payment, refund, request->note);
    }
    if (!first->record.exists) {
        refund_create(txn, order, &of_free_order, first, request->note);
    }
}

static enum outcome grant(struct txn *txn, struct order *order,
                          const struct refund_request *request, struct refund *refund,
                          struct verdict *verdict)
{
    line_vector restock = {0};
    enum outcome outcome = check_order(order);

    if (outcome == OUTCOME_OK) {
        outcome = list_restock(txn, order, request, &restock, verdict);
    }
    if (outcome == OUTCOME_OK) {
        outcome = check_money(order, request, verdict);
    }
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    for (size_t i = 0; i < restock.count; i++) {
        const struct line *line = &restock.at[i];
        hold_restock(txn, order, line_find(&order->lines, line->sku, line->sale_id),
                     line->quantity);
    }
    refund->reason = REFUND_REQUESTED;
    refund->fingerprint = request->fingerprint;
    refund->restock = restock;
    create_refunds(txn, order, request, refund);
    return OUTCOME_OK;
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
    return grant(txn, order, request, refund, verdict);
}
