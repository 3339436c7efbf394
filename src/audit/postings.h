/* What each kind of record says about the others, and what must hold within it. */
#ifndef LAPSE_AUDIT_POSTINGS_H
#define LAPSE_AUDIT_POSTINGS_H

#include "audit/facts.h"
#include "engine/format.h"

/* The audit of one namespace, whose records come in key order. */
struct journal {
    struct books *books;
    struct head head;
    int64_t last_event; /* Of those seen so far. */
    struct buffer scratch;
};

/* Each returns NULL, or what is wrong with the head or the record in itself, as the rest of a
 * sentence about it. */
const char *postings_of_head(struct journal *journal);
const char *postings_of_record(struct journal *journal, const struct record *record,
                               struct arena *arena);

/* After the last record. */
const char *postings_check_end(const struct journal *journal);

#endif
