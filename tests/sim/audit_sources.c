/* The audit of what watches and outboxes share: the lease, and how long they remember. */
#include <stdlib.h>

#include "audit.h"

void audit_past_memory(const struct audit *audit, struct text id, int64_t needed_at_ms)
{
    REQUIRE(needed_at_ms + DAY_MS <= audit->now_ms, "%.*s is forgotten within a day",
            TEXT_ARGS(id));
}

void audit_lease(struct audit *audit, const struct source_record *old,
                 const struct source_record *source)
{
    if (old == NULL) {
        return;
    }
    if (!source->record.exists) {
        audit_past_memory(audit, old->record.id, old->renewed_at_ms);
    } else if (old->holder.at && source->holder.at && !text_equal(old->holder, source->holder)) {
        bool has_run_out = llabs(audit->now_ms - old->renewed_at_ms) >= SOURCE_LEASE_MS;
        REQUIRE(has_run_out || old->is_yielding || audit->sim->plan.nodes == 1,
                "%.*s takes the lease from %.*s", TEXT_ARGS(source->holder),
                TEXT_ARGS(old->holder));
        audit->sim->counters->covered[COVER_LEASE_RUN_OUT] += has_run_out;
        audit->sim->counters->covered[COVER_LEASE_YIELDED] += old->is_yielding;
    }
}
