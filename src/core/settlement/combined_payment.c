#include "core/settlement/combined_payment.h"

#include <inttypes.h>

#include "core/order/lifecycle.h"

_Static_assert(PAYMENT_ORDERS_MAX < INT64_MAX / AMOUNT_MAX, "the shares' sum has to fit");

static enum outcome check_ids(const text_vector *ids, struct verdict *verdict)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (text_is_among(ids->at[i], ids->at, i)) {
            verdict->order = ids->at[i];
            return verdict_invalid(verdict, "orders", "names one order twice");
        }
    }
    return ids->count > 0 ? OUTCOME_OK : verdict_invalid(verdict, "orders", "must not be empty");
}

static struct payment share_of(const struct txn *txn, const struct order *order,
                               struct payment_report report)
{
    report.amount = ABSENT;
    return payment_of_report(txn, order, &report);
}

/* Only a free order has no share. */
static bool is_repeat(const struct combined_payment *combined,
                      const struct transaction *transaction)
{
    const struct payment_report *report = &combined->report;
    size_t shares = 0;
    int64_t sum = 0;

    for (size_t i = 0; i < combined->orders.count; i++) {
        const struct order *order = combined->orders.at[i];
        const struct payment *share = payment_find(order, report->transaction_id);
        if (share == NULL && order->amount == 0) {
            continue;
        }
        if (share == NULL || (report->currency.at != NULL &&
                              !text_equal(report->currency, payment_currency(order, share)))) {
            return false;
        }
        shares++;
        sum += share->amount;
    }
    return shares == transaction->uses.count && sum == report->amount;
}

static enum outcome check_share(const struct txn *txn, const struct order *order,
                                const struct order *first, const struct payment *share,
                                struct verdict *verdict)
{
    if (share->amount == ABSENT) {
        return OUTCOME_AMOUNT_REQUIRED;
    }
    if (!text_equal(order_currency(order), order_currency(first))) {
        verdict->advice = "Nothing was recorded: this order is in another currency than the first.";
        return OUTCOME_CURRENCY_MISMATCH;
    }
    /* An earlier share may take the last units, so there has to be room for a refund as well. */
    if (order->state == ORDER_EXPIRED && order->payments.count >= ORDER_PAYMENTS_MAX) {
        return OUTCOME_ORDER_FULL;
    }
    return payment_check_room(txn, order, share, verdict);
}

static enum outcome check_shares(struct txn *txn, const struct combined_payment *combined,
                                 struct verdict *verdict)
{
    int64_t sum = 0;

    for (size_t i = 0; i < combined->orders.count; i++) {
        const struct order *order = combined->orders.at[i];
        struct payment share = share_of(txn, order, combined->report);
        enum outcome outcome = check_share(txn, order, combined->orders.at[0], &share, verdict);
        if (outcome != OUTCOME_OK) {
            verdict->order = order->record.id;
            return outcome;
        }
        sum += share.amount;
    }
    if (sum != combined->report.amount) {
        verdict->advice = arena_format(&txn->arena,
                                       "Nothing was recorded: the orders come to %" PRId64
                                       ", and the payment is %" PRId64 ".",
                                       sum, combined->report.amount)
                              .at;
        return OUTCOME_AMOUNT_MISMATCH;
    }
    return OUTCOME_OK;
}

static struct transaction *gather(struct txn *txn, struct combined_payment *combined)
{
    struct transaction *transaction = NULL;

    combined->orders.count = combined->orders.capacity = 0;
    for (size_t i = 0; i < combined->order_ids.count; i++) {
        struct order *order = order_open(txn, combined->order_ids.at[i]);
        *ARENA_PUSH(&txn->arena, combined->orders) = order;
        transaction = payment_gather(txn, order, combined->report.transaction_id);
    }
    return transaction;
}

static enum outcome check_found(const struct txn *txn, const struct combined_payment *combined,
                                struct verdict *verdict)
{
    enum outcome outcome = OUTCOME_OK;

    for (size_t i = 0; i < combined->orders.count && outcome == OUTCOME_OK; i++) {
        outcome = record_found(txn, &combined->orders.at[i]->record, verdict);
        verdict->order = outcome == OUTCOME_NOT_FOUND ? combined->order_ids.at[i] : TEXT_ABSENT;
    }
    return outcome;
}

enum outcome combined_payment_report(struct txn *txn, struct combined_payment *combined,
                                     struct verdict *verdict)
{
    enum outcome outcome = check_ids(&combined->order_ids, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    struct transaction *transaction = gather(txn, combined);
    outcome = check_found(txn, combined, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (transaction->record.exists) {
        verdict->order = transaction->uses.at[0].order_id;
        return is_repeat(combined, transaction) ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    outcome = check_shares(txn, combined, verdict);
    for (size_t i = 0; i < combined->orders.count && outcome == OUTCOME_OK; i++) {
        struct payment share = share_of(txn, combined->orders.at[i], combined->report);
        if (share.amount > 0) {
            payment_record(txn, combined->orders.at[i], share, transaction, false);
        }
    }
    return outcome;
}
