/* `lapse watch try`: what a watch would find, with nothing fired and no statement run. It reads as
 * a running watch does, so it meets the same errors. */
#ifndef LAPSE_SOURCE_WATCH_TRIAL_H
#define LAPSE_SOURCE_WATCH_TRIAL_H

#include "source/watch/table.h"

#define TRIAL_ROWS_SHOWN 10

/* The first index that any shard's plan uses, and the first table that one reads whole. */
struct trial_plan {
    char index[128], whole_table[128];
    int64_t discarded; /* Rows that the database read from an index, and left out of the result. */
};

struct watch_trial {
    struct database_clock clock;
    int64_t clock_ahead_ms; /* Of the database's, from this machine's. */
    struct key_types types;
    int64_t rows, overdue;         /* All that it read, and those of them that are due. */
    struct row_key oldest, newest; /* Of those. */
    struct row_key next[TRIAL_ROWS_SHOWN];
    size_t next_count;

    struct trial_plan scan_plan, reread_plan; /* The second is empty if there is no row to read. */

    struct error row_error; /* About a row that would not fire; empty if none was seen. */
};

bool watch_try(const struct watch_config *config, struct watch_trial *trial, struct error *error);

#endif
