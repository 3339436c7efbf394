/* An outbox is a table in which the shop writes calls of the API, inside its own transactions. The
 * call and the removal of its row are commits in two databases, so the call's commit also stores an
 * outbox call: a record that answers for the row if it is read again.
 *
 * Invariants:
 * - A row's call is made once, in the commit that stores its outbox call.
 * - It is made only after the calls of all the rows that were read before it.
 * - An outbox call has a deadline for its pruning. It is kept until its row is known to have been
 *   deleted or marked as refused, or the outbox is forgotten. */
#ifndef LAPSE_CORE_SOURCE_OUTBOX_H
#define LAPSE_CORE_SOURCE_OUTBOX_H

#include "core/source/lease.h"

#define OUTBOX_METHOD_BYTES_MAX 16
#define OUTBOX_PATH_BYTES_MAX   4096

struct outbox {
    struct source_record source;
    int64_t made, refused;

    /* The table has no waiting row whose call was made before this time. */
    int64_t drained_at_ms;
};

struct outbox_call {
    struct record record;
    int64_t made_at_ms, status;
    struct text error;

    /* Only in the event of a refusal. */
    struct text outbox, method, path, body;
    int64_t row_id;
};

extern const struct kind outbox_kind, outbox_call_kind;

struct outbox_claim {
    struct source_claim claim;
    int64_t drained_at_ms; /* The latest that the claimant knows of; 0 for none. */
};

struct outbox_row {
    struct text outbox;
    int64_t id;
    uint64_t fingerprint; /* Tells it from another row that has had the same id. */
    struct text method, path, body;
    const struct outbox_row *previous; /* In the same reading; NULL for the first. */

    /* The call, as a rule. If it refuses, it sets `error`. */
    enum outcome (*call)(struct txn *txn, struct outbox_row *row);

    /* Filled in by the rule. The status is the call's, now or when it was made; or 0 if this row
     * or one before it is still to be made. The error is a problem, as JSON, and may be in the
     * txn's memory. */
    int64_t status;
    struct text error;
};

static inline bool outbox_is_refusal(int64_t status)
{
    return status >= 400;
}

enum outcome outbox_claim(struct txn *txn, struct outbox_claim *claim, struct verdict *verdict);

/* Make the row's call, unless it has been made, the previous row's has not, or the outbox has no
 * record. A call that ends with a 5xx outcome counts as not made. */
enum outcome outbox_apply(struct txn *txn, struct outbox_row *row);

#endif
