/* The shop's table under the watch, in two shards that use the same ids. Its rows commit late, are
 * paid, move to another time and back, are reopened, and stay for days. Its clock is not the true
 * one. */
#ifndef LAPSE_SIM_WATCHED_TABLE_H
#define LAPSE_SIM_WATCHED_TABLE_H

#include "core/source/watch.h"
#include "sim.h"

#define WATCH_NAME       "w"
#define WATCHED_ROWS_MAX 30

struct watched_row {
    struct watch_row key;
    int64_t first_at_ms;
    bool has_committed, is_in_result;
};

/* A second reading that found its row. Its number is the row's payload, from which the audit knows
 * what a task was made of. */
struct row_reading {
    const struct watched_row *row;
    int64_t at_ms;
    int64_t read_at_ms; /* By the table's clock. */
};

struct watched_table {
    int64_t after_ms, clock_error_ms;
    struct watched_row rows[WATCHED_ROWS_MAX];
    int64_t count;
    VECTOR_OF(struct row_reading) readings;
};

void watched_table_start(struct sim *sim);

int64_t watched_table_now_ms(const struct sim *sim);

/* Read a row again that was expected with this `at`. */
struct watch_reading watched_table_reread(struct sim *sim, const struct watched_row *row,
                                          int64_t at_ms);

/* The reading that gave this payload. */
const struct row_reading *watched_table_reading(const struct sim *sim, struct text payload);

/* Take some row out of the result. */
void watched_table_pay(struct sim *sim);

#endif
