#include "core/refund.h"

#include <inttypes.h>

#include "core/hold.h"
#include "core/kinds.h"
#include "core/limits.h"
#include "core/payment.h"
#include "core/roll.h"

const char *const refund_reason_names[REFUND_REASON_COUNT + 1] = {
    "requested", "late", "amount_mismatch", "second_payment", "unknown_trade",
};
const char *const refund_state_names[REFUND_STATE_COUNT + 1] = {"succeeded", "failed", "due",
                                                                "processing"};

static const enum event_type event_of_state[REFUND_STATE_COUNT] = {
    [REFUND_SUCCEEDED] = EVENT_REFUND_SUCCEEDED,
    [REFUND_FAILED] = EVENT_REFUND_FAILED,
    [REFUND_DUE] = EVENT_REFUND_DUE,
    [REFUND_PROCESSING] = EVENT_REFUND_DUE,
};

static bool is_unresolved(enum refund_state state)
{
    return state == REFUND_DUE || state == REFUND_PROCESSING;
}

bool refund_is_owed(const struct refund *refund)
{
    return is_unresolved(refund->state) ||
           (refund->state == REFUND_FAILED &&
            (refund->reason != REFUND_REQUESTED || refund->needs_person));
}

static void count(struct totals *totals, const struct refund *refund, int64_t change)
{
    if (refund->record.exists && refund_is_owed(refund)) {
        totals->refunds_due += refund->state == REFUND_DUE ? change : 0;
        totals->refunds_processing += refund->state == REFUND_PROCESSING ? change : 0;
        totals->refunds_failed += refund->state == REFUND_FAILED ? change : 0;
    }
}

/* `order` is NULL if the refund has none. */
static void set_state(struct ledger *ledger, struct order *order, struct refund *refund,
                      enum refund_state state, struct text error)
{
    count(&ledger->totals, refund, -1);
    refund->needs_person = refund->state == REFUND_PROCESSING && state == REFUND_FAILED;
    refund->state = state;
    refund->error = error;
    refund->resolved_at_ms = is_unresolved(state) ? ABSENT : ledger->now_ms;
    errand_clear(ledger, &refund->record, &refund->errand);
    count(&ledger->totals, refund, +1);
    if (state == REFUND_PROCESSING) {
        errand_set(ledger, &refund->record, &refund->errand, ERRAND_REFUND, ERRANDS_REFUNDING,
                   ledger->now_ms);
    }
    if (order != NULL) {
        order_touch(ledger, order);
    } else {
        ledger_schedule(ledger, LANE_PRUNING, ledger->now_ms, &refund->record);
    }
    ledger_emit(ledger, event_of_state[state], order ? order->topic : TEXT_ABSENT, &refund->record);
}

void refund_gather_for_creation(struct ledger *ledger)
{
    roll_last_page(ledger, ROLL_REFUNDS, ledger->totals.refunds_made);
}

/* Nobody can have used it: none knows the token before the batch commits, and no store that is
 * restored or made afresh will draw it again. */
static struct text new_reference(struct ledger *ledger)
{
    return arena_format(&ledger->arena, "rf_%016" PRIx64 "_%" PRIx64, ledger->token,
                        (uint64_t)ledger->totals.refunds_made);
}

/* The caller has set what is particular to this refund. */
static void enter(struct ledger *ledger, struct order *order, const struct payment *payment,
                  struct refund *refund)
{
    refund->reference = payment->provider.at ? new_reference(ledger) : TEXT_ABSENT;
    refund->number = ledger->totals.refunds_made++;
    refund->transaction_id = payment->transaction_id;
    refund->currency = payment->currency;
    refund->errand.provider = payment->provider;
    refund->trade_id = payment->trade_id;
    refund->paid = payment->amount;
    refund->created_at_ms = ledger->now_ms;
    roll_enter(ledger, roll_last_page(ledger, ROLL_REFUNDS, refund->number), refund->number,
               refund->record.id);
    enum refund_state state = REFUND_DUE;
    if (order != NULL) {
        refund->order_id = order->record.id;
        refund->currency = text_or(payment->currency, order->currency);
        *ARENA_PUSH(&ledger->arena, order->refunds) =
            (struct refund_link){refund->record.id, refund};
        state = payment->provider.at ? REFUND_PROCESSING : REFUND_DUE;
    }
    set_state(ledger, order, refund, refund->amount == 0 ? REFUND_SUCCEEDED : state, TEXT_ABSENT);
}

struct refund *refund_payment(struct ledger *ledger, struct order *order, struct payment *payment,
                              enum refund_reason reason)
{
    payment->refund_id = new_reference(ledger);
    struct refund *refund = ledger_slot(ledger, RECORD_REFUND, payment->refund_id);

    refund->reason = reason;
    refund->amount = payment->amount;
    enter(ledger, order, payment, refund);
    return refund;
}

void refund_stray_payment(struct ledger *ledger, struct payment *payment,
                          struct transaction *transaction)
{
    ledger_save(ledger, &transaction->record);
    refund_payment(ledger, NULL, payment, REFUND_UNKNOWN_TRADE);
}

void refund_reversed(struct ledger *ledger, struct order *order, struct text transaction_id)
{
    for (size_t i = 0; i < order->refunds.count; i++) {
        struct refund *refund = order->refunds.at[i].refund;
        if (refund->reason != REFUND_REQUESTED && refund->state != REFUND_SUCCEEDED &&
            text_equal(refund->transaction_id, transaction_id)) {
            set_state(ledger, order, refund, REFUND_SUCCEEDED, TEXT_ABSENT);
        }
    }
}

/* What to ask next, given an answer that is not final. */
static void follow_up(struct ledger *ledger, struct refund *refund, const struct hearing *hearing)
{
    enum errand_kind kind = refund->errand.kind;
    int64_t first_ms = hearing->terms->retry_ms;

    if (hearing->finding.kind == FINDING_PROCESSING) {
        kind = ERRAND_REFUND_QUERY;
        first_ms = hearing->terms->refund_query_after_ms;
    } else if (hearing->finding.kind == FINDING_ABSENT) {
        kind = ERRAND_REFUND;
    } else if (hearing->finding.kind == FINDING_MOVED_ON) {
        kind = ERRAND_QUERY;
    }
    refund->error = hearing->finding.error;
    errand_set(ledger, &refund->record, &refund->errand, kind, ERRANDS_REFUNDING,
               errand_backoff(ledger, &refund->errand, first_ms));
}

enum outcome refund_hear(struct ledger *ledger, const struct hearing *hearing)
{
    struct refund *refund = ledger_get(ledger, RECORD_REFUND, hearing->subject);
    struct order *order =
        refund->order_id.at ? record_open(ledger, RECORD_ORDER, refund->order_id) : NULL;
    enum finding_kind kind = hearing->finding.kind;

    if (!ledger_ready(ledger)) {
        return OUTCOME_UNDECIDED;
    }
    if (!errand_is_answered_by(&refund->errand, hearing)) {
        return OUTCOME_OK;
    }
    /* The trade was paid, so if it is closed now, all its money has gone back one way or another.
     */
    bool asked_about_trade = refund->errand.kind == ERRAND_QUERY;
    if (kind == FINDING_REFUNDED || (asked_about_trade && kind == FINDING_CLOSED)) {
        set_state(ledger, order, refund, REFUND_SUCCEEDED, TEXT_ABSENT);
    } else if (kind == FINDING_REFUSED || (asked_about_trade && kind > FINDING_BUSY)) {
        set_state(ledger, order, refund, REFUND_FAILED,
                  text_or(hearing->finding.error, refund->error));
    } else {
        follow_up(ledger, refund, hearing);
    }
    return OUTCOME_OK;
}

/* Whether a paid order can give back `amount` more. */
static bool covers(const struct order *order, int64_t amount)
{
    int64_t paid = payment_that_paid(order)->amount;

    for (size_t i = 0; i < order->refunds.count; i++) {
        const struct refund *refund = order->refunds.at[i].refund;
        if (refund->reason == REFUND_REQUESTED &&
            (refund->state != REFUND_FAILED || refund->needs_person)) {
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
    size_t requested = 0;
    for (size_t i = 0; i < order->refunds.count; i++) {
        requested += order->refunds.at[i].refund->reason == REFUND_REQUESTED;
    }
    if (requested >= ORDER_REFUNDS_MAX) {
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
    struct order *order =
        refund->order_id.at ? record_open(ledger, RECORD_ORDER, refund->order_id) : NULL;
    enum outcome outcome = record_found(ledger, &refund->record, verdict);

    if (outcome != OUTCOME_OK || (refund->state == resolve->state && !refund->needs_person)) {
        return outcome;
    }
    if (refund->state == REFUND_PROCESSING) {
        return OUTCOME_REFUND_PROCESSING;
    }
    if (refund->state == REFUND_SUCCEEDED) {
        return OUTCOME_ALREADY_RESOLVED;
    }
    /* Failing freed its amount, and another refund may have used it since. */
    if (order != NULL && !refund_is_owed(refund) && !covers(order, refund->amount)) {
        return OUTCOME_REFUND_TOO_LARGE;
    }
    refund->note = resolve->note;
    set_state(ledger, order, refund, (enum refund_state)resolve->state,
              resolve->state == REFUND_FAILED ? text_or(resolve->note, refund->error)
                                              : TEXT_ABSENT);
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

void refund_prune(struct ledger *ledger, struct record *record)
{
    struct refund *refund = (struct refund *)record;

    if (!record->exists || refund->order_id.at != NULL || refund_is_owed(refund) ||
        !ledger_is_past_retention(ledger, refund->resolved_at_ms)) {
        return;
    }
    refund_gather_for_deletion(ledger, refund);
    if (ledger_ready(ledger)) {
        ledger_delete(ledger, ledger_slot(ledger, RECORD_TRANSACTION, refund->transaction_id));
        refund_delete(ledger, refund);
    }
}
