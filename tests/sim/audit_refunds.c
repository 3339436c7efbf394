/* Refunds: each is owed until the bank has paid it or a person has settled it, and what lapse says
 * of it is what the bank has done. */
#include "audit.h"
#include "bank.h"

#define NAME(subject) TEXT_ARGS((subject)->record.id)

bool audit_is_owed(const struct refund *refund)
{
    return refund->state != REFUND_SUCCEEDED && refund->state != REFUND_WRITTEN_OFF;
}

struct told_refund *audit_refund(const struct audit *audit, struct text id)
{
    for (size_t i = audit->refunds.count; i-- > 0;) {
        struct told_refund *refund = &audit->refunds.at[i];
        if (!refund->pruned && text_equal(refund->told->record.id, id)) {
            return refund;
        }
    }
    return NULL;
}

int64_t audit_refund_is_ordered(const struct audit *audit, struct text reference, int64_t amount)
{
    for (size_t i = audit->refunds.count; i-- > 0;) {
        const struct told_refund *refund = &audit->refunds.at[i];
        for (size_t j = 0; j < refund->references.count; j++) {
            if (text_equal(refund->references.at[j], reference) && refund->told->amount == amount) {
                return (int64_t)i;
            }
        }
    }
    sim_fail("P1: the provider is asked for refund %.*s, which is not durable",
             TEXT_ARGS(reference));
}

void audit_refund_is_pruned(struct told_refund *refund)
{
    REQUIRE(!audit_is_owed(refund->told), "P7: %.*s is pruned while it is owed",
            NAME(refund->told));

    refund->pruned = true;
}

static void enter_stray(struct audit *audit, const struct refund *refund)
{
    REQUIRE(audit_trade(audit, refund->trade_id)->seen &&
                bank_account(audit->sim, refund->trade_id)->paid == refund->amount,
            "P7: %.*s is for money that was never paid", NAME(refund));
    *ARENA_PUSH(&audit->sim->arena, audit->receipts) =
        (struct receipt){refund->transaction_id, .order = ABSENT, .verified = true};
    sim_saw(audit->sim, SIGHT_STRAY);
}

static void enter_refund(struct audit *audit, const struct refund *refund)
{
    REQUIRE(audit_refund(audit, refund->record.id) == NULL, "P5: %.*s is made twice", NAME(refund));
    struct told_refund *told = ARENA_PUSH(&audit->sim->arena, audit->refunds);
    told->told = refund;
    *ARENA_PUSH(&audit->sim->arena, told->references) = refund->reference;
    if (refund->order_id.at == NULL) {
        enter_stray(audit, refund);
        return;
    }
    struct told_order *order = &audit->orders[sim_number(refund->order_id)];
    REQUIRE(refund->reason != REFUND_LATE || !told_order_holds(order),
            "P7: %.*s is called late while its order could be paid", NAME(refund));
    for (size_t i = 0; i < refund->restock.count; i++) {
        int64_t sku = sim_number(refund->restock.at[i].sku);
        audit->skus[sku].on_hand += refund->restock.at[i].quantity;
        order->restocked[sku] += refund->restock.at[i].quantity;
        REQUIRE(order->state == ORDER_PAID && order->restocked[sku] <= order->units[sku],
                "P4: %.*s restocks more than was bought", NAME(refund));
    }
}

static void check_paid_by_provider(struct audit *audit, const struct told_refund *old,
                                   const struct refund *refund)
{
    const struct account *account = bank_account(audit->sim, refund->trade_id);

    REQUIRE(bank_has_repaid(account, refund->reference) || account->reversed,
            "P7: %.*s has succeeded, which is not what the provider did", NAME(refund));
    REQUIRE(!bank_is_repaying(audit->sim, account, refund->reference),
            "P7: %.*s is called finished while the provider is at work on it", NAME(refund));
    audit->sim->tally->sights[SIGHT_RETRIED] += old->was_retried;
    audit->sim->tally->sights[SIGHT_OVERTURNED] += old->accepted_at_stop;
}

static bool may_lack_provider(const struct audit *audit, const struct refund *refund)
{
    return sim_number(refund->op.provider) == PROVIDERS - 1 &&
           (audit->sim->lacked_provider || !audit->knows_node_0);
}

/* The bank's refusals have no text, so one that has is lapse's own doing. */
static void check_failure(struct audit *audit, struct told_refund *old, const struct refund *refund)
{
    const struct account *account = bank_account(audit->sim, refund->trade_id);
    bool repaid = bank_has_repaid(account, refund->reference);
    struct text error = refund->error;

    if (error.at == NULL) {
        /* A call that was given up may land between a refusal and our hearing of it. */
        REQUIRE(bank_has_refused(account, refund->reference) || (!repaid && !account->reversed),
                "P7: %.*s has failed, which is not what the provider did", NAME(refund));
    } else if (text_take(&error, TEXT("It was stopped"))) {
        REQUIRE(old->stop_asked, "P7: nobody stopped %.*s", NAME(refund));
        sim_saw(audit->sim, SIGHT_STOPPED);
    } else {
        REQUIRE(may_lack_provider(audit, refund), "P7: %.*s fails, though a node has its provider",
                NAME(refund));
        sim_saw(audit->sim, SIGHT_ORPHANED);
    }
    old->accepted_at_stop = repaid && refund->error.at != NULL;
}

static void check_retry(struct audit *audit, struct told_refund *old, const struct refund *refund)
{
    old->was_retried = true;
    old->accepted_at_stop = false;
    if (!text_equal(old->told->reference, refund->reference)) {
        *ARENA_PUSH(&audit->sim->arena, old->references) = refund->reference;
        sim_saw(audit->sim, SIGHT_NEW_REFERENCE);
    }
}

void audit_refund_event(struct audit *audit, const struct event *event)
{
    const struct refund *refund = (const struct refund *)event->subject;

    if (refund->number == (int64_t)audit->refunds.count) {
        enter_refund(audit, refund);
        return;
    }
    struct told_refund *old = audit_refund(audit, refund->record.id);
    bool by_person = refund->resolved_as == refund->state;
    REQUIRE(old != NULL && old->told->amount == refund->amount &&
                old->told->state != REFUND_SUCCEEDED &&
                (audit_is_owed(old->told) || (refund->state == REFUND_SUCCEEDED && !by_person)),
            "P7: %.*s changes after it is final", NAME(refund));
    if (by_person) {
        REQUIRE(old->told->state != REFUND_PROCESSING,
                "P7: %.*s is resolved by hand while it is being sent", NAME(refund));
        old->was_written_off = refund->state == REFUND_WRITTEN_OFF;
        audit->sim->tally->sights[SIGHT_WRITTEN_OFF] += old->was_written_off;
    } else if (event->type == EVENT_REFUND_STALLED) {
        sim_saw(audit->sim, SIGHT_STALLED);
    } else if (refund->state == REFUND_SUCCEEDED) {
        check_paid_by_provider(audit, old, refund);
    } else if (refund->state == REFUND_FAILED) {
        check_failure(audit, old, refund);
    } else {
        REQUIRE(refund->state != REFUND_WRITTEN_OFF, "P7: nobody wrote %.*s off", NAME(refund));
        check_retry(audit, old, refund);
    }
    old->accepted_at_stop &= refund->state != REFUND_SUCCEEDED;
    old->told = refund;
}

static void check_stored(struct told_refund *told, const struct refund *stored)
{
    REQUIRE(told != NULL && told->told->state == stored->state,
            "P6: %.*s is not stored as its events tell", NAME(stored));
    told->stalled = stored->state == REFUND_PROCESSING && stored->setbacks >= REFUND_SETBACKS_MAX;
    REQUIRE(!told->stalled || told->told->setbacks >= REFUND_SETBACKS_MAX,
            "P6: %.*s has stalled without an event", NAME(stored));
    REQUIRE(!told->accepted_at_stop || stored->op.is_set || stored->setbacks > REFUND_SETBACKS_MAX,
            "P7: %.*s is no longer asked about, though the provider has accepted it", NAME(stored));
}

void audit_refund_record(struct audit *audit, const struct record *record)
{
    struct told_refund *refund = audit_refund(audit, record->id);

    if (record->exists) {
        check_stored(refund, (const struct refund *)record);
    } else if (refund != NULL) {
        REQUIRE(refund->told->order_id.at == NULL, "P7: %.*s is pruned without its order",
                TEXT_ARGS(record->id));
        audit_past_retention(audit, record->id, refund->told->resolved_at_ms);
        audit_refund_is_pruned(refund);
    }
}

void audit_refund_totals(const struct audit *audit, const struct totals *totals)
{
    int64_t owed[REFUND_STATE_COUNT] = {0}, stalled = 0;

    for (size_t i = 0; i < audit->refunds.count; i++) {
        owed[audit->refunds.at[i].told->state] += audit_is_owed(audit->refunds.at[i].told);
        stalled += audit->refunds.at[i].stalled;
    }
    REQUIRE(totals->refunds_stalled == stalled && totals->refunds_due == owed[REFUND_DUE] &&
                totals->refunds_processing == owed[REFUND_PROCESSING] &&
                totals->refunds_failed == owed[REFUND_FAILED],
            "P7: the head miscounts the refunds that are owed");
}
