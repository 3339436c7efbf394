/* Counts, sums and maxima of amounts grouped by name, for any number of names, in bounded memory.
 *
 * The first names are kept in a hash table. Amounts for the others are spilled to temporary files,
 * chosen by a hash of the name, and each file is later aggregated on its own.
 *
 * Invariant: all the amounts for one name are in one place, either the table or one file. */
#ifndef LAPSE_ADMIN_AGGREGATOR_H
#define LAPSE_ADMIN_AGGREGATOR_H

#include "base/error.h"
#include "base/text.h"

enum side {
    SIDE_STORED,  /* What a counter or an index says. */
    SIDE_DERIVED, /* What the records that it is derived from say. */
    SIDE_COUNT
};

struct side_totals {
    int64_t count, sum, max;
};

struct aggregate {
    struct text name;
    struct side_totals sides[SIDE_COUNT];
};

typedef void aggregate_reader(void *context, const struct aggregate *aggregate);

struct aggregator *aggregator_new(size_t names_in_memory_max);
void aggregator_free(struct aggregator *aggregator);

/* A failure is kept for aggregator_finish() to report. */
void aggregator_add(struct aggregator *aggregator, struct text name, enum side side,
                    int64_t amount);

/* Call `read` once for each name, in no particular order. Afterwards the aggregator can only be
 * freed. */
bool aggregator_finish(struct aggregator *aggregator, aggregate_reader *read, void *context,
                       struct error *error);

#endif
