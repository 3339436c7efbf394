/* What each kind of record says about the others, and what must hold within it. */
#ifndef LAPSE_ADMIN_CLAIMS_H
#define LAPSE_ADMIN_CLAIMS_H

#include "admin/facts.h"
#include "engine/format.h"

/* The audit of one namespace, whose records come in key order. */
struct journal {
    struct aggregator *aggregator;
    struct head head;
    int64_t last_event; /* Of those seen so far. */
    struct buffer scratch;
};

/* Each returns NULL, or what is wrong with the head or the record in itself, as the rest of a
 * sentence about it. */
const char *claims_of_head(struct journal *journal);
const char *claims_of_record(struct journal *journal, const struct record *record,
                             struct arena *arena);

/* After the last record. */
const char *claims_check_end(const struct journal *journal);

#endif
