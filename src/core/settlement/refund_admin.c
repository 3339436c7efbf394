#include "core/settlement/refund_admin.h"

#include "core/settlement/refunding.h"

/* Ask for a refund and its order. OK if the refund exists and is owed. */
static enum outcome open_owed(struct txn *txn, struct text id, struct refund **refund,
                              struct order **order, struct verdict *verdict)
{
    *refund = txn_get(txn, &refund_kind, id);
    *order = refund_open_order(txn, *refund);
    enum outcome outcome = record_found(txn, &(*refund)->record, verdict);

    return outcome == OUTCOME_OK && !refund_is_owed(*refund) ? OUTCOME_ALREADY_RESOLVED : outcome;
}

static bool is_repeat(const struct refund *refund, const struct refund_resolve *resolve)
{
    return refund->state == resolve->state && refund->resolved_as == resolve->state &&
           number_or(resolve->expected_state, refund->state) == refund->state &&
           text_equal(refund->note, resolve->note) && text_equal(refund->resolved_by, resolve->by);
}

enum outcome refund_resolve(struct txn *txn, const struct refund_resolve *resolve,
                            struct verdict *verdict)
{
    struct refund *refund;
    struct order *order;
    enum outcome outcome = open_owed(txn, resolve->id, &refund, &order, verdict);

    if ((outcome == OUTCOME_OK || outcome == OUTCOME_ALREADY_RESOLVED) &&
        is_repeat(refund, resolve)) {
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
    struct text error =
        resolve->state == REFUND_FAILED ? text_or(resolve->note, refund->error) : refund->error;
    refund->note = resolve->note;
    refund->resolved_as = resolve->state;
    refund->resolved_by = resolve->by;
    refund_move(txn, order, refund, (enum refund_state)resolve->state,
                resolve->state == REFUND_SUCCEEDED ? TEXT_ABSENT : error);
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
    if (refund_is_stalled(refund)) {
        refund_send_now(txn, refund); /* Its next try may be minutes away. */
    } else if (refund->state != state) {
        refund->resolved_as = ABSENT;
        refund->resolved_by = refund->note = TEXT_ABSENT;
        refund_move(txn, order, refund, state, TEXT_ABSENT);
    }
    return OUTCOME_OK;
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
