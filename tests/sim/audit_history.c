/* Who did what: `by` names the request that did a thing, and nobody for what a deadline, a queue or
 * a provider did. The histories of orders and refunds say the same, and are only added to. */
#include "audit.h"
#include "call_types.h"

const struct call *audit_caller(const struct audit *audit, struct text by,
                                const struct call_type *type, struct text subject)
{
    const struct call *call = by.at ? audit->sim->requests.at[sim_number(by)] : NULL;

    return call != NULL && call->type == type && text_equal(call->subject, subject) ? call : NULL;
}

const struct call *audit_require_caller(const struct audit *audit, const struct event *event,
                                        const struct call_type *type, struct text subject)
{
    const struct call *call = audit_caller(audit, event->by, type, subject);

    REQUIRE(call != NULL, "%s of %.*s is by \"%.*s\", who made no such request",
            event_type_names[event->type], TEXT_ARGS(event->subject->id), TEXT_ARGS(event->by));
    return call;
}

void audit_require_nobody(const struct event *event)
{
    REQUIRE(event->by.at == NULL, "%s of %.*s is put down to %.*s, who did not do it",
            event_type_names[event->type], TEXT_ARGS(event->subject->id), TEXT_ARGS(event->by));
}

/* Orders */

static bool steps_equal(const struct step *a, const struct step *b)
{
    return a->at_ms == b->at_ms && a->state == b->state && a->cause == b->cause &&
           text_equal(a->by, b->by) && text_equal(a->reason, b->reason) &&
           a->expires_at_ms == b->expires_at_ms && a->amount == b->amount &&
           a->previous_amount == b->previous_amount && a->version == b->version &&
           a->changed == b->changed;
}

bool audit_history_leads_to(const struct order *earlier, const struct order *later)
{
    bool leads = earlier->history.count <= later->history.count;

    for (size_t i = 0; leads && i < earlier->history.count; i++) {
        leads = steps_equal(&earlier->history.at[i], &later->history.at[i]);
    }
    return leads;
}

/* Only a cancellation that moves nothing has no event. */
static void check_silent_step(const struct audit *audit, const struct order *order,
                              const struct step *step)
{
    const struct call *call = audit_caller(audit, step->by, &cancel_call, order->record.id);

    REQUIRE(call != NULL && step->cause == CAUSE_CANCELLED && step->state == step[-1].state &&
                step->at_ms == audit->now_ms &&
                text_equal(step->reason, ((const struct checkout_cancel *)call->input)->reason),
            "P6: %.*s has a step without an event", NAME(order));
}

void audit_order_history(const struct audit *audit, const struct order *old,
                         const struct order *order, const struct event *event)
{
    size_t known = old ? old->history.count : 0, count = order->history.count;
    const struct step *last = order_last_step(order);

    REQUIRE(old == NULL || audit_history_leads_to(old, order), "the history of %.*s is rewritten",
            NAME(order));
    REQUIRE(last->state == order->state &&
                (event == NULL ||
                 (count > known && last->at_ms == event->at_ms && text_equal(last->by, event->by))),
            "the history of %.*s lacks its last change, or who made it", NAME(order));
    for (size_t i = known; i < count - (event != NULL); i++) {
        check_silent_step(audit, order, &order->history.at[i]);
    }
}

/* Refunds */

static bool refund_steps_equal(const struct refund_step *a, const struct refund_step *b)
{
    return a->at_ms == b->at_ms && a->state == b->state && text_equal(a->by, b->by) &&
           text_equal(a->error, b->error) && text_equal(a->note, b->note);
}

/* It is a try that met a new error, or an operator's retry of a stalled refund. */
static void check_silent_refund_step(const struct audit *audit, const struct refund *refund,
                                     const struct refund_step *step)
{
    bool has_cause = step->by.at
                         ? audit_caller(audit, step->by, &retry_call, refund->record.id) != NULL
                         : step->error.at != NULL;

    REQUIRE(has_cause && step->state == step[-1].state && step->at_ms == audit->now_ms,
            "P6: %.*s has a step without an event", NAME(refund));
    audit->sim->counters->covered[COVER_REFUND_ERROR] += step->by.at == NULL;
}

void audit_refund_history(const struct audit *audit, const struct refund *old,
                          const struct refund *refund, const struct event *event)
{
    size_t known = old ? old->history.count : 0, count = refund->history.count;
    bool moves = event != NULL && event->type != EVENT_REFUND_STALLED;

    REQUIRE(count >= known + moves, "the history of %.*s lacks a step", NAME(refund));
    for (size_t i = 0; i < known; i++) {
        REQUIRE(refund_steps_equal(&old->history.at[i], &refund->history.at[i]),
                "the history of %.*s is rewritten", NAME(refund));
    }
    for (size_t i = known; i < count - moves; i++) {
        check_silent_refund_step(audit, refund, &refund->history.at[i]);
    }
    const struct refund_step *last = &refund->history.at[count - 1];
    REQUIRE(last->state == refund->state &&
                (!moves || (last->at_ms == event->at_ms && text_equal(last->by, event->by) &&
                            text_equal(last->error, refund->error))),
            "the history of %.*s lacks its last change, or who made it", NAME(refund));
}
