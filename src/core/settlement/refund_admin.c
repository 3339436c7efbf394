#include "core/settlement/refund_admin.h"

#include "core/order/refunding.h"

/* Ask for a refund and its order. OK if the refund exists and is owed. */
static enum outcome open_owed(struct txn *txn, struct text id, struct refund **refund,
                              struct order **order, struct verdict *verdict)
{
    *refund = txn_get(txn, &refund_kind, id);
    *order = refund_open_order(txn, *refund);
    enum outcome outcome = record_found(txn, &(*refund)->record, verdict);

    return outcome == OUTCOME_OK && !refund_is_owed(*refund) ? OUTCOME_ALREADY_RESOLVED : outcome;
}

static enum outcome check_room(const struct refund *refund, struct verdict *verdict)
{
    if (refund->history.count < REFUND_STEPS_MAX) {
        return OUTCOME_OK;
    }
    verdict->advice = "Nothing was changed: the refund has 200 steps in its history. Resolve it as "
                      "succeeded or written off.";
    return OUTCOME_ORDER_FULL;
}

static bool is_repeat(const struct txn *txn, const struct refund *refund,
                      const struct refund_resolve *resolve)
{
    return refund->state == resolve->state && refund->resolved_as == resolve->state &&
           number_or(resolve->expected_state, refund->state) == refund->state &&
           text_equal(refund->note, resolve->note) && text_equal(refund->resolved_by, txn->by);
}

enum outcome refund_resolve(struct txn *txn, const struct refund_resolve *resolve,
                            struct verdict *verdict)
{
    struct refund *refund;
    struct order *order;
    enum outcome outcome = open_owed(txn, resolve->id, &refund, &order, verdict);

    if ((outcome == OUTCOME_OK || outcome == OUTCOME_ALREADY_RESOLVED) &&
        is_repeat(txn, refund, resolve)) {
        return OUTCOME_OK;
    }
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (number_or(resolve->expected_state, refund->state) != refund->state) {
        return OUTCOME_REFUND_CHANGED;
    }
    if (refund->state == REFUND_PROCESSING) {
        return OUTCOME_REFUND_PROCESSING;
    }
    if (resolve->state == REFUND_FAILED && check_room(refund, verdict) != OUTCOME_OK) {
        return OUTCOME_ORDER_FULL;
    }
    struct text error =
        resolve->state == REFUND_FAILED ? text_or(resolve->note, refund->error) : refund->error;
    refund->note = resolve->note;
    refund->resolved_as = resolve->state;
    refund->resolved_by = txn->by;
    refund_move(txn, order, refund,
                (struct refund_step){(enum refund_state)resolve->state,
                                     resolve->state == REFUND_SUCCEEDED ? TEXT_ABSENT : error,
                                     .note = resolve->note});
    return OUTCOME_OK;
}

enum outcome refund_retry(struct txn *txn, struct text id, struct verdict *verdict)
{
    struct refund *refund;
    struct order *order;
    enum outcome outcome = open_owed(txn, id, &refund, &order, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    enum refund_state state = refund->op.provider.at ? REFUND_PROCESSING : REFUND_DUE;
    if (refund->state == state && !refund_is_stalled(refund)) {
        return OUTCOME_OK;
    }
    outcome = check_room(refund, verdict);
    if (outcome == OUTCOME_OK && refund_is_stalled(refund)) {
        refund_send_now(txn, refund); /* Its next try may be minutes away. */
        refund_add_step(txn, refund, TEXT_ABSENT);
    } else if (outcome == OUTCOME_OK) {
        refund->resolved_as = ABSENT;
        refund->resolved_by = refund->note = TEXT_ABSENT;
        refund_move(txn, order, refund, (struct refund_step){.state = state});
    }
    return outcome;
}

enum outcome refund_stop(struct txn *txn, struct text id, struct verdict *verdict)
{
    struct refund *refund;
    struct order *order;
    enum outcome outcome = open_owed(txn, id, &refund, &order, verdict);

    if (outcome != OUTCOME_OK || refund->state != REFUND_PROCESSING) {
        return outcome;
    }
    refund_halt(txn, order, refund,
                arena_format(&txn->arena, "It was stopped%s%.*s",
                             refund->error.at ? " after this error: " : ".",
                             TEXT_ARGS(refund->error)));
    return OUTCOME_OK;
}
