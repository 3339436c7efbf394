/* The shop's outbox table. Its rows commit out of id order, and its ids start again when it is
 * empty. A row's call adjusts stock under an id that is new at each reading, so nothing but the
 * outbox's own rule keeps it from taking effect twice. */
#ifndef LAPSE_SIM_OUTBOX_TABLE_H
#define LAPSE_SIM_OUTBOX_TABLE_H

#include "core/source/outbox.h"
#include "sim.h"

#define OUTBOX_NAME     "x"
#define OUTBOX_ROWS_MAX 60
#define READ_ROW_LETTER 'q'

enum shop_call_state {
    SHOP_CALL_UNCOMMITTED,
    SHOP_CALL_WAITING,
    SHOP_CALL_SETTLED, /* Deleted, or marked as refused. */
};

/* A row. Its place in the table is its fingerprint. */
struct shop_call {
    int64_t id;
    enum shop_call_state state;
    int64_t delta;
};

/* A row as one reading had it. Its name, in `row.path`, is also its adjustment's id. */
struct read_row {
    struct outbox_row row;
    struct stock_adjust adjust;
    bool is_unavailable; /* Its call ends with a 5xx outcome. */
};

struct outbox_table {
    struct shop_call rows[OUTBOX_ROWS_MAX];
    int64_t count, next_id;
    VECTOR_OF(struct read_row *) read_rows;
};

void outbox_table_start(struct sim *sim);
void outbox_table_insert(struct sim *sim);

/* Read the waiting rows in id order, each linked to the one before. Returns how many there are. */
size_t outbox_table_read(struct sim *sim, struct read_row *rows[OUTBOX_ROWS_MAX]);

/* Whether some row is not settled. */
bool outbox_table_has_rows(const struct sim *sim);

#endif
