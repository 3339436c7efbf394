#include "core/source/lease.h"

#include <stdlib.h>

#include "base/invariant.h"

#define RENEW_AFTER_MS (SOURCE_LEASE_MS / 3)

/* A clock that is set back must not lengthen a lease. */
static int64_t age_ms(const struct source_record *source, int64_t now_ms)
{
    return llabs(now_ms - source->renewed_at_ms);
}

bool source_is_leased(const struct source_record *source, int64_t now_ms)
{
    return source->holder.at != NULL && age_ms(source, now_ms) < SOURCE_LEASE_MS;
}

static void renew(struct txn *txn, struct source_record *source, const struct source_claim *claim)
{
    if (!source->record.exists) {
        source->last_error_at_ms = ABSENT;
        txn_schedule(txn, LANE_PRUNING, txn->now_ms, &source->record);
    }
    source->holder = claim->is_stopping ? TEXT_ABSENT : claim->holder;
    source->host = claim->host;
    source->renewed_at_ms = txn->now_ms;
    txn_save(txn, &source->record);
}

static void note_health(struct txn *txn, struct source_record *source,
                        const struct source_claim *claim)
{
    source->is_yielding = claim->is_yielding;
    source->failing = claim->failing;
    if (claim->error.at != NULL) {
        source->last_error = claim->error;
        source->last_error_at_ms = txn->now_ms;
    }
}

void source_claim(struct txn *txn, struct source_record *source, struct source_claim *claim)
{
    INVARIANT(source->record.loaded && claim->holder.size > 0);

    if (!text_equal(source->holder, claim->holder)) {
        claim->is_held = !claim->is_stopping && (claim->is_alone || source->is_yielding ||
                                                 !source_is_leased(source, txn->now_ms));
        if (claim->is_held) {
            renew(txn, source, claim);
            source->is_yielding = false;
        }
        return;
    }
    claim->is_held = !claim->is_stopping;
    if (claim->is_stopping || claim->error.at != NULL || claim->failing != source->failing ||
        claim->is_yielding != source->is_yielding ||
        age_ms(source, txn->now_ms) >= RENEW_AFTER_MS) {
        renew(txn, source, claim);
        note_health(txn, source, claim);
    }
}

bool source_may_prune(struct txn *txn, struct record *record, int64_t needed_at_ms, bool is_needed)
{
    int64_t remembered_until_ms = needed_at_ms + SOURCE_MEMORY_MS;

    if (!is_needed && remembered_until_ms <= txn->now_ms &&
        txn_is_past_retention(txn, needed_at_ms)) {
        return true;
    }
    txn_schedule(txn, LANE_PRUNING, MAX(txn->now_ms, remembered_until_ms), record);
    return false;
}

void source_prune(struct txn *txn, struct record *record)
{
    if (txn_ready(txn) && record->exists &&
        source_may_prune(txn, record, ((struct source_record *)record)->renewed_at_ms, false)) {
        txn_delete(txn, record);
    }
}
