#include "watched_table.h"

#include <inttypes.h>

int64_t watched_table_now_ms(const struct sim *sim)
{
    return sim_wall_ms(sim) + sim->table->clock_error_ms;
}

struct watch_reading watched_table_reread(struct sim *sim, const struct watched_row *row,
                                          int64_t at_ms)
{
    struct watched_table *table = sim->table;
    struct watch_reading reading = {.row = row->key};

    reading.row.at_ms = row->is_in_result ? row->key.at_ms : at_ms;
    reading.due_at_ms = reading.row.at_ms + table->after_ms;
    reading.has_moved = reading.row.at_ms != at_ms;
    reading.is_early = reading.due_at_ms > watched_table_now_ms(sim);
    if (row->is_in_result) {
        reading.payload = arena_format(&sim->arena, "%zu", table->readings.count);
        *ARENA_PUSH(&sim->arena, table->readings) =
            (struct row_reading){row, row->key.at_ms, watched_table_now_ms(sim)};
    }
    return reading;
}

const struct row_reading *watched_table_reading(const struct sim *sim, struct text payload)
{
    int64_t number = 0;

    REQUIRE(text_to_integer(payload, &number) && (size_t)number < sim->table->readings.count,
            "a row fires that was not in the result");
    return &sim->table->readings.at[number];
}

/* What the shop does */

/* Mostly round, so that rows of the two shards often have the same id and time. */
static int64_t some_at_ms(struct sim *sim)
{
    int64_t ahead_ms = sim_one_in(sim, 10) ? 3 * DAY_MS : 2 * SECOND_MS;
    int64_t at_ms = watched_table_now_ms(sim) + sim_between(sim, -2 * SECOND_MS, ahead_ms);

    return sim_one_in(sim, 4) ? at_ms : at_ms / SECOND_MS * SECOND_MS;
}

static void commit(struct sim *sim, void *subject)
{
    struct watched_row *row = subject;

    row->has_committed = row->is_in_result = true;
    sim->counters->covered[COVER_ROW_LATE] +=
        row->key.at_ms + sim->table->after_ms < watched_table_now_ms(sim);
}

/* Every fifth id is too long for a task's. */
static void insert(struct sim *sim)
{
    struct watched_table *table = sim->table;
    int64_t id = table->count / 2;
    struct watched_row *row = &table->rows[table->count];

    row->first_at_ms = some_at_ms(sim);
    row->key = (struct watch_row){
        TEXT(WATCH_NAME), sim_id(sim, 's', table->count++ % 2),
        arena_format(&sim->arena, "%0*" PRId64, id % 5 == 4 ? ID_BYTES_MAX : 1, id),
        row->first_at_ms};
    sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 3) ? 2 * SECOND_MS : 10), commit, row);
}

static struct watched_row *recent_row(struct sim *sim)
{
    int64_t last = MAX(sim->table->count - 1, 0);

    return &sim->table->rows[sim_between(sim, sim_one_in(sim, 4) ? 0 : MAX(last - 5, 0), last)];
}

void watched_table_pay(struct sim *sim)
{
    recent_row(sim)->is_in_result = false;
}

static void move_or_reopen(struct sim *sim)
{
    struct watched_row *row = recent_row(sim);

    row->is_in_result = row->has_committed;
    row->key.at_ms = sim_one_in(sim, 3) ? row->first_at_ms : some_at_ms(sim);
}

static void change(struct sim *sim, void *subject)
{
    if (sim->draining) {
        return;
    }
    if (sim->table->count < WATCHED_ROWS_MAX && sim_one_in(sim, 2)) {
        insert(sim);
    } else {
        (sim_one_in(sim, 2) ? watched_table_pay : move_or_reopen)(sim);
    }
    sim_after(sim, sim_between(sim, 1, sim->plan.load_ms / WATCHED_ROWS_MAX), change, subject);
}

void watched_table_start(struct sim *sim)
{
    struct watched_table *table = sim->table = ARENA_NEW(&sim->arena, struct watched_table, 1);

    table->after_ms = sim_below(sim, 3) * SECOND_MS;
    table->clock_error_ms = sim_one_in(sim, 2) ? 0 : sim_between(sim, -SECOND_MS, SECOND_MS);
    change(sim, NULL);
}
