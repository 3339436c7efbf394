/* A source is a watch or an outbox: a table of the shop's that lapse reads by itself. Its lease
 * picks the one node that reads it. The lease only saves the shop's database from repeated reads:
 * that a row takes effect once does not depend on it.
 *
 * Invariants:
 * - A source's record exists from its first claim until no node has claimed it for the retention,
 *   and for at least SOURCE_MEMORY_MS.
 * - It has a deadline for its pruning. */
#ifndef LAPSE_CORE_SOURCE_LEASE_H
#define LAPSE_CORE_SOURCE_LEASE_H

#include "base/clock.h"
#include "core/txn/txn.h"

#define SOURCE_LEASE_MS (10 * SECOND_MS)

/* What prevents a second effect of a row is kept for this long, however short the retention. */
#define SOURCE_MEMORY_MS DAY_MS

#define SOURCE_ERROR_BYTES_MAX 512

/* The record of a watch or an outbox starts with this. Its id is the source's name. */
struct source_record {
    struct record record;
    struct text holder; /* Absent once it has stopped. */
    struct text host;
    int64_t renewed_at_ms;
    bool is_yielding; /* The holder cannot reach the database, so another node may try. */
    bool failing;
    struct text last_error;
    int64_t last_error_at_ms;
};

struct source_claim {
    struct text name;
    struct text holder; /* Random, and new each time that the source starts. */
    struct text host;
    bool is_alone; /* The store has no other node, so any other holder has gone. */
    bool is_stopping;

    /* From the holder. */
    bool is_yielding, failing;
    struct text error; /* Absent unless there has been one since its last claim. */

    bool is_held; /* Filled in by the rule. */
};

/* Take, renew or give up the lease on a loaded record, which is made if it does not exist. */
void source_claim(struct txn *txn, struct source_record *source, struct source_claim *claim);

/* Whether some node has the lease. */
bool source_is_leased(const struct source_record *source, int64_t now_ms);

/* Whether a record that was last needed at `needed_at_ms` may go. If not, it gets a new deadline
 * for its pruning. `is_needed` says that it is needed still. */
bool source_may_prune(struct txn *txn, struct record *record, int64_t needed_at_ms, bool is_needed);

/* The `prune` rule of a source's record. */
void source_prune(struct txn *txn, struct record *record);

/* clang-format off */
/* Tags 2 to 8 of a struct whose first member is `source`. */
#define SOURCE_FIELDS(owner) \
    STORED(owner, 2, source.holder, TEXT), \
    FIELD(owner, 3, source.host, "host", TEXT, SHOWN, "The machine of the node that reads it, or last did."), \
    STORED(owner, 4, source.renewed_at_ms, TIME), \
    STORED(owner, 5, source.is_yielding, BOOLEAN), \
    STORED(owner, 6, source.failing, BOOLEAN), \
    FIELD(owner, 7, source.last_error, "last_error", TEXT, SHOWN | NULLABLE, "The latest error, which may be over.", .max = SOURCE_ERROR_BYTES_MAX), \
    FIELD(owner, 8, source.last_error_at_ms, "last_error_at", TIME, SHOWN | NULLABLE, "When that was.")
/* clang-format on */

#endif
