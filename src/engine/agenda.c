#include "engine/agenda.h"

#include "base/clock.h"
#include "core/refund.h"
#include "core/trade.h"

void agenda_restart(struct agenda *agenda)
{
    memset(agenda->from_ms, 0, sizeof agenda->from_ms);
}

static struct record *owner_of(struct batch *batch, const struct agenda *agenda,
                               const struct record *entry)
{
    struct deadline named = agenda_read(agenda->provider, entry->id);

    return ledger_slot(&batch->ledger, named.kind, named.id);
}

static void lease(struct batch *batch, const struct agenda *agenda, struct record *owner,
                  record_vector *taken)
{
    struct errand *errand = owner->kind == RECORD_TRADE ? &((struct trade *)owner)->errand
                                                        : &((struct refund *)owner)->errand;

    if (!batch_apply(batch, NULL, owner)) {
        return;
    }
    if (!errand->is_set) {
        batch_damaged(batch, "errands");
        return;
    }
    errand_set(&batch->ledger, owner, errand, errand->kind, errand->lane,
               batch->ledger.now_ms + agenda->lease_ms);
    *ARENA_PUSH(&batch->ledger.arena, *taken) = owner;
}

int64_t agenda_take(struct batch *batch, struct agenda *agenda, enum errand_lane lane, size_t limit,
                    record_vector *taken)
{
    struct ledger *ledger = &batch->ledger;
    int64_t next_ms = ledger->now_ms + SECOND_MS;

    if (ledger->now_ms < agenda->from_ms[lane] || ledger->now_ms < agenda->restarted_at_ms ||
        ledger->now_ms > agenda->restarted_at_ms + MINUTE_MS) {
        agenda_restart(agenda);
        agenda->restarted_at_ms = ledger->now_ms;
    }
    struct store_range range = {agenda_id(ledger, agenda->provider, lane, agenda->from_ms[lane]),
                                agenda_id(ledger, agenda->provider, lane, next_ms), false,
                                limit + 1, SIZE_MAX};
    struct batch_scan scan = batch_scan(batch, RECORD_AGENDA_ENTRY, range);
    if (scan.reached.at != NULL) {
        next_ms = agenda_read(agenda->provider, scan.reached).at_ms;
    }
    size_t due = 0;
    for (; due < scan.records.count; due++) {
        int64_t at_ms = agenda_read(agenda->provider, scan.records.at[due]->id).at_ms;
        if (at_ms > ledger->now_ms || due == limit) {
            next_ms = at_ms;
            break;
        }
    }
    while (batch_scout(batch)) {
        for (size_t i = 0; i < due; i++) {
            batch_apply(batch, NULL, owner_of(batch, agenda, scan.records.at[i]));
        }
    }
    for (size_t i = 0; i < due; i++) {
        lease(batch, agenda, owner_of(batch, agenda, scan.records.at[i]), taken);
    }
    /* Another node's clock may be behind ours, and what it sets for now is then in our past. */
    int64_t margin_ms = 2 * MIN(batch->store->skew_ms_max, MINUTE_MS);
    agenda->from_ms[lane] = MAX(MIN(next_ms, ledger->now_ms - margin_ms), 0);
    return next_ms;
}
