#include "core/refund.h"

#include <inttypes.h>

#include "core/hold.h"
#include "core/kinds.h"
#include "core/limits.h"
#include "core/payment.h"
#include "core/roll.h"

const char *const refund_reason_names[REFUND_REASON_COUNT + 1] = {
    "requested",
    "late",
    "amount_mismatch",
    "second_payment",
};
const char *const refund_state_names[REFUND_STATE_COUNT + 1] = {"succeeded", "failed", "due"};

static const enum event_type event_of_state[REFUND_STATE_COUNT] = {
    [REFUND_SUCCEEDED] = EVENT_REFUND_SUCCEEDED,
    [REFUND_FAILED] = EVENT_REFUND_FAILED,
    [REFUND_DUE] = EVENT_REFUND_DUE,
};

bool refund_is_owed(const struct refund *refund)
{
    return refund->state == REFUND_DUE ||
           (refund->state == REFUND_FAILED && refund->reason != REFUND_REQUESTED);
}

static void count(struct totals *totals, const struct refund *refund, int64_t change)
{
    if (refund->record.exists && refund_is_owed(refund)) {
        *(refund->state == REFUND_DUE ? &totals->refunds_due : &totals->refunds_failed) += change;
    }
}

static void set_state(struct ledger *ledger, struct order *order, struct refund *refund,
                      enum refund_state state)
{
    count(&ledger->totals, refund, -1);
    refund->state = state;
    refund->resolved_at_ms = state == REFUND_DUE ? ABSENT : ledger->now_ms;
    ledger_save(ledger, &refund->record);
    count(&ledger->totals, refund, +1);
    order_touch(ledger, order);
    ledger_emit(ledger, event_of_state[state], order->topic, &refund->record);
}

void refund_gather_for_creation(struct ledger *ledger)
{
    roll_last_page(ledger, ROLL_REFUNDS, ledger->totals.refunds_made);
}

/* The caller has set what is particular to this refund. */
static void enter(struct ledger *ledger, struct order *order, const struct payment *payment,
                  struct refund *refund)
{
    refund->number = ledger->totals.refunds_made++;
    refund->order_id = order->record.id;
    refund->transaction_id = payment->transaction_id;
    refund->currency = order->currency;
    refund->created_at_ms = ledger->now_ms;
    roll_enter(ledger, roll_last_page(ledger, ROLL_REFUNDS, refund->number), refund->number,
               refund->record.id);
    *ARENA_PUSH(&ledger->arena, order->refunds) = (struct refund_link){refund->record.id, refund};
    set_state(ledger, order, refund, refund->amount == 0 ? REFUND_SUCCEEDED : REFUND_DUE);
}

struct refund *refund_payment(struct ledger *ledger, struct order *order, struct payment *payment,
                              enum refund_reason reason)
{
    /* No caller can have taken this id: none knows the token before the batch commits. */
    payment->refund_id = arena_format(&ledger->arena, "rf_%016" PRIx64 "_%" PRId64, ledger->token,
                                      ledger->totals.refunds_made);
    struct refund *refund = ledger_slot(ledger, RECORD_REFUND, payment->refund_id);

    refund->reason = reason;
    refund->amount = payment->amount;
    enter(ledger, order, payment, refund);
    return refund;
}

/* Whether a paid order can give back `amount` more. */
static bool covers(const struct order *order, int64_t amount)
{
    int64_t paid = payment_that_paid(order)->amount;

    for (size_t i = 0; i < order->refunds.count; i++) {
        const struct refund *refund = order->refunds.at[i].refund;
        if (refund->reason == REFUND_REQUESTED && refund->state != REFUND_FAILED) {
            amount += refund->amount;
        }
    }
    return paid == ABSENT || amount <= paid;
}

static enum outcome check_request(const struct order *order, int64_t amount,
                                  const line_vector *restock, struct verdict *verdict)
{
    if (order->state != ORDER_PAID) {
        return OUTCOME_NOT_PAID;
    }
    /* Every payment but the one that paid has a refund that nobody requested. */
    if (order->refunds.count - (order->payments.count - 1) >= ORDER_REFUNDS_MAX) {
        return OUTCOME_ORDER_FULL;
    }
    for (size_t i = 0; i < restock->count; i++) {
        const struct line *line = order_line(&order->lines, restock->at[i].sku);
        if (line == NULL || restock->at[i].quantity > line->quantity - line->restocked) {
            verdict->sku = restock->at[i].sku;
            verdict->advice = "With earlier refunds, that restocks more than was bought.";
            return OUTCOME_REFUND_TOO_LARGE;
        }
    }
    return covers(order, amount) ? OUTCOME_OK : OUTCOME_REFUND_TOO_LARGE;
}

enum outcome refund_request(struct ledger *ledger, const struct refund_request *request,
                            struct verdict *verdict)
{
    if (request->amount == 0 && request->restock.count == 0) {
        return verdict_invalid(verdict, "amount", "can be 0 only with restock");
    }
    struct order *order = order_open(ledger, request->order_id);
    struct refund *refund = ledger_get(ledger, RECORD_REFUND, request->id);
    refund_gather_for_creation(ledger);
    enum outcome outcome = record_found(ledger, &order->record, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (refund->record.exists) {
        bool same = refund->reason == REFUND_REQUESTED &&
                    refund->fingerprint == request->fingerprint &&
                    text_equal(refund->order_id, request->order_id);
        return same ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    line_vector restock = order_merge_lines(ledger, &request->restock);
    outcome = check_request(order, request->amount, &restock, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }

    for (size_t i = 0; i < restock.count; i++) {
        hold_restock(ledger, order, order_line(&order->lines, restock.at[i].sku),
                     restock.at[i].quantity);
    }
    refund->reason = REFUND_REQUESTED;
    refund->fingerprint = request->fingerprint;
    refund->amount = request->amount;
    refund->restock = restock;
    enter(ledger, order, payment_that_paid(order), refund);
    return OUTCOME_OK;
}

enum outcome refund_resolve(struct ledger *ledger, const struct refund_resolve *resolve,
                            struct verdict *verdict)
{
    struct refund *refund = ledger_get(ledger, RECORD_REFUND, resolve->id);
    if (!refund->record.exists) {
        return record_found(ledger, &refund->record, verdict);
    }
    struct order *order = record_open(ledger, RECORD_ORDER, refund->order_id);
    enum outcome outcome = record_found(ledger, &refund->record, verdict);
    if (outcome != OUTCOME_OK || refund->state == resolve->state) {
        return outcome;
    }
    if (refund->state == REFUND_SUCCEEDED) {
        return OUTCOME_ALREADY_RESOLVED;
    }
    /* Failing freed its amount, and another refund may have used it since. */
    if (!refund_is_owed(refund) && !covers(order, refund->amount)) {
        return OUTCOME_REFUND_TOO_LARGE;
    }
    refund->note = resolve->note;
    set_state(ledger, order, refund, (enum refund_state)resolve->state);
    return OUTCOME_OK;
}

void refund_gather_for_deletion(struct ledger *ledger, const struct refund *refund)
{
    if (refund->record.exists) {
        roll_page(ledger, ROLL_REFUNDS, refund->number);
    }
}

void refund_delete(struct ledger *ledger, struct refund *refund)
{
    roll_strike(ledger, roll_page(ledger, ROLL_REFUNDS, refund->number), refund->number);
    ledger_delete(ledger, &refund->record);
}
