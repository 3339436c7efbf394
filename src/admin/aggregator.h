/* Double-entry books for any number of accounts, in bounded memory.
 *
 * The first accounts to be named are kept in a table. Postings to the others go to temporary files,
 * chosen by a hash of the name, and each file is later balanced as books of its own. */
#ifndef LAPSE_ADMIN_AGGREGATOR_H
#define LAPSE_ADMIN_AGGREGATOR_H

#include "base/error.h"
#include "base/text.h"

enum side {
    SIDE_STORED,  /* What a counter or an index says. */
    SIDE_DERIVED, /* What the records that it is about say. */
    SIDE_COUNT
};

struct column {
    int64_t count, sum, max;
};

struct aggregate {
    struct text name;
    struct column sides[SIDE_COUNT];
};

typedef void aggregate_reader(void *context, const struct aggregate *aggregate);

struct aggregator *aggregator_new(size_t accounts_in_memory_max);
void aggregator_free(struct aggregator *aggregator);

/* A failure is kept for aggregator_finish() to report. */
void aggregator_add(struct aggregator *aggregator, struct text name, enum side side,
                    int64_t amount);

/* Show each account once, in no particular order. After this the books can only be freed. */
bool aggregator_finish(struct aggregator *aggregator, aggregate_reader *read, void *context,
                       struct error *error);

#endif
