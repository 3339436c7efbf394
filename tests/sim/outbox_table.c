#include "outbox_table.h"

#define REFUSED_DELTA (-1000000)

bool outbox_table_has_rows(const struct sim *sim)
{
    for (int64_t i = 0; i < sim->outbox->count; i++) {
        if (sim->outbox->rows[i].state != SHOP_CALL_SETTLED) {
            return true;
        }
    }
    return false;
}

static enum outcome make_call(struct txn *txn, struct outbox_row *row)
{
    const struct read_row *read = OWNER_OF(row, struct read_row, row);

    if (read->is_unavailable) {
        return txn_ready(txn) ? OUTCOME_OVERLOADED : OUTCOME_UNDECIDED;
    }
    enum outcome outcome = stock_adjust(txn, &read->adjust, &(struct verdict){0});
    if (outcome != OUTCOME_UNDECIDED && !outcome_is_success(outcome)) {
        row->error = TEXT("{}");
    }
    return outcome;
}

static struct read_row *read_row(struct sim *sim, int64_t place, const struct read_row *previous)
{
    struct outbox_table *table = sim->outbox;
    struct read_row *read = ARENA_NEW(&sim->arena, struct read_row, 1);
    struct text name = sim_id(sim, READ_ROW_LETTER, (int64_t)table->read_rows.count);

    *read = (struct read_row){
        {TEXT(OUTBOX_NAME), table->rows[place].id, (uint64_t)place, TEXT("POST"), name,
         .previous = previous ? &previous->row : NULL, make_call},
        {sim_id(sim, 'k', place % SKUS), name, .delta = table->rows[place].delta},
        sim_fault(sim, FAULT_ROW_CALL),
    };
    return *ARENA_PUSH(&sim->arena, table->read_rows) = read;
}

/* Ids start again only in an empty table, so those that wait are in the order of their places. */
size_t outbox_table_read(struct sim *sim, struct read_row *rows[OUTBOX_ROWS_MAX])
{
    size_t count = 0;

    for (int64_t place = 0; place < sim->outbox->count; place++) {
        if (sim->outbox->rows[place].state == SHOP_CALL_WAITING) {
            rows[count] = read_row(sim, place, count > 0 ? rows[count - 1] : NULL);
            count++;
        }
    }
    return count;
}

static void commit(struct sim *sim, void *subject)
{
    (void)sim;
    ((struct shop_call *)subject)->state = SHOP_CALL_WAITING;
}

void outbox_table_insert(struct sim *sim)
{
    struct outbox_table *table = sim->outbox;

    if (table->count == OUTBOX_ROWS_MAX) {
        return;
    }
    if (table->count > 0 && !outbox_table_has_rows(sim) && sim_one_in(sim, 2)) {
        table->next_id = 0;
        sim_cover(sim, COVER_IDS_REUSED);
    }
    struct shop_call *row = &table->rows[table->count++];
    *row = (struct shop_call){++table->next_id, .delta = sim_one_in(sim, 5) ? REFUSED_DELTA : 1};
    sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 3) ? 1500 : 10), commit, row);
}

/* It leaves some rows for the days that follow the drain. */
static void keep_inserting(struct sim *sim, void *subject)
{
    if (!sim->draining && sim->outbox->count < OUTBOX_ROWS_MAX - 10) {
        outbox_table_insert(sim);
        sim_after(sim, sim_between(sim, 1, sim->plan.load_ms / 25), keep_inserting, subject);
    }
}

void outbox_table_start(struct sim *sim)
{
    sim->outbox = ARENA_NEW(&sim->arena, struct outbox_table, 1);
    keep_inserting(sim, NULL);
}
