/* What the passing of time does to each kind of record. */
#ifndef LAPSE_CORE_KINDS_H
#define LAPSE_CORE_KINDS_H

#include "core/txn/outcome.h"
#include "core/txn/txn.h"

/* A rule about one record, which need not be loaded or exist. Like any rule, it has done its work
 * only if the txn is ready afterwards. */
typedef void record_rule(struct txn *txn, struct record *record);

struct kind {
    size_t size;

    /* Make the transitions that are due, and load all that is shown with the record. Deadlines
     * and reads both come here, which is why no read can see an overdue record. May be NULL. */
    record_rule *settle;

    /* Delete the record and what belongs to it, if it is finished and past retention. */
    record_rule *prune;
};

extern const struct kind kinds[RECORD_KIND_COUNT];

/* Ask for a record, and settle it. */
void *record_open(struct txn *txn, enum record_kind kind, struct text id);

/* End the asking of a rule whose subject must exist: UNDECIDED, NOT_FOUND, or OK to go on. */
enum outcome record_found(const struct txn *txn, const struct record *subject,
                          struct verdict *verdict);

#endif
