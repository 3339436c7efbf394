#include "watchers.h"

#include "audit.h"
#include "node.h"
#include "reader.h"
#include "watched_table.h"

#define REACH_MS (2 * SECOND_MS)

struct watcher {
    struct reader reader;
    bool is_paused;
    struct watch_pass pass;
    bool has_new_pass;
    bool is_scheduled[WATCHED_ROWS_MAX];
};

static int64_t watcher_now_ms(const struct watcher *watcher)
{
    return node_time_ms(watcher->reader.node, node_steady_ms(watcher->reader.node));
}

/* Firing */

struct scheduled_row {
    struct watcher *watcher;
    const struct watched_row *row;
    struct watch_reading reading;
};

static enum outcome decide_firing(struct call *call, struct batch *batch)
{
    return watch_fire(&batch->txn, &((struct scheduled_row *)call->input)->reading);
}

static void check_firing(struct call *call)
{
    static const enum coverage points[] = {[WATCH_FIRED] = COVER_ROW_FIRED,
                                           [WATCH_FIRED_BEFORE] = COVER_ROW_REPEATED,
                                           [WATCH_CANCELLED] = COVER_ROW_CANCELLED,
                                           [WATCH_EARLY] = COVER_ROW_EARLY,
                                           [WATCH_HALTED] = COVER_ROW_HALTED};
    const struct scheduled_row *scheduled = call->input;
    const struct watch_reading *reading = &scheduled->reading;

    sim_cover(call->sim, points[reading->result]);
    call->sim->counters->covered[COVER_ROW_MOVED] += reading->has_moved;
    REQUIRE((reading->result != WATCH_FIRED && reading->result != WATCH_FIRED_BEFORE) ||
                audit_has_fired(call->sim->audit, scheduled->row, reading->row.at_ms),
            "P1: row %.*s is said to have fired, and has not", TEXT_ARGS(reading->row.id));
}

/* A row that does not fire is found again by a later pass. */
static void reread_and_fire(struct sim *sim, void *subject)
{
    static const struct call_type type = {"fire a row of", decide_firing, .check = check_firing};
    struct scheduled_row *scheduled = subject;
    struct reader *reader = &scheduled->watcher->reader;

    scheduled->watcher->is_scheduled[scheduled->row - sim->table->rows] = false;
    if (reader_is_alive(reader) && reader_reaches_database(reader)) {
        scheduled->reading =
            watched_table_reread(sim, scheduled->row, scheduled->reading.row.at_ms);
        reader_call(reader, &type, scheduled, sizeof *scheduled);
    }
}

/* Up to a few milliseconds early, so that calls arrive on both sides of the due time. */
static void schedule(struct watcher *watcher, const struct watched_row *row, int64_t at_ms)
{
    struct sim *sim = watcher->reader.sim;
    struct scheduled_row *scheduled = ARENA_NEW(&sim->arena, struct scheduled_row, 1);
    int64_t delay_ms = at_ms + sim->table->after_ms - watcher_now_ms(watcher) - sim_below(sim, 4);

    *scheduled = (struct scheduled_row){watcher, row, .reading.row.at_ms = at_ms};
    watcher->is_scheduled[row - sim->table->rows] = true;
    sim_after(sim, delay_ms, reread_and_fire, scheduled);
}

/* Passes */

struct pass {
    struct watcher *watcher;
    int64_t began_at_ms;
    const struct watched_row *rows[WATCHED_ROWS_MAX];
    struct watch_sighting sightings[WATCHED_ROWS_MAX];
    size_t count;
};

static enum outcome decide_sightings(struct call *call, struct batch *batch)
{
    struct pass *pass = call->input;

    return watch_sight(&batch->txn, pass->sightings, pass->count);
}

static void check_sightings(struct call *call)
{
    const struct pass *pass = call->input;

    for (size_t i = 0; i < pass->count; i++) {
        const struct watch_row *row = &pass->sightings[i].row;
        REQUIRE(!pass->sightings[i].has_fired ||
                    audit_has_fired(call->sim->audit, pass->rows[i], row->at_ms),
                "row %.*s is passed over, though it has not fired", TEXT_ARGS(row->id));
    }
}

static void end_pass(struct call *call)
{
    const struct pass *pass = call->input;
    struct watcher *watcher = pass->watcher;

    for (size_t i = 0; i < pass->count; i++) {
        if (!pass->sightings[i].has_fired &&
            !watcher->is_scheduled[pass->rows[i] - call->sim->table->rows]) {
            schedule(watcher, pass->rows[i], pass->sightings[i].row.at_ms);
        }
    }
    watcher->pass = (struct watch_pass){pass->began_at_ms, .rows = (int64_t)pass->count,
                                        .all_seen_since_ms = pass->began_at_ms};
    watcher->has_new_pass = true;
}

static void begin_pass(struct reader *reader)
{
    static const struct call_type type = {"sight the rows of", decide_sightings,
                                          .check = check_sightings, .then = end_pass,
                                          .endless = true};
    const struct watched_table *table = reader->sim->table;
    struct pass pass = {(struct watcher *)reader, .began_at_ms = reader->claimed_at_ms};
    int64_t horizon_ms = watcher_now_ms(pass.watcher) + REACH_MS - table->after_ms;

    if (pass.watcher->is_paused || !reader_reaches_database(reader)) {
        return;
    }
    for (const struct watched_row *row = table->rows; row < table->rows + table->count; row++) {
        if (row->is_in_result && row->key.at_ms <= horizon_ms) {
            pass.rows[pass.count] = row;
            pass.sightings[pass.count++].row = row->key;
        }
    }
    reader_call(reader, &type, &pass, sizeof pass);
}

static enum outcome claim(struct reader *reader, struct txn *txn)
{
    struct watcher *watcher = (struct watcher *)reader;
    struct watch_claim claim = {reader->claim,
                                .pass = watcher->has_new_pass ? &watcher->pass : NULL};
    struct verdict verdict = {0};
    enum outcome outcome = watch_claim(txn, &claim, &verdict);

    if (outcome == OUTCOME_OK) {
        reader->claim = claim.claim;
        watcher->is_paused = ((const struct watch *)verdict.record)->paused;
        watcher->has_new_pass = false;
    }
    return outcome;
}

static const struct source_record *stored(const struct audit *audit)
{
    return audit->watch.stored ? &audit->watch.stored->source : NULL;
}

/* The operator, who has one call on its way at a time. Its input says whether it pauses. */

static enum outcome decide_steering(struct call *call, struct batch *batch)
{
    return (*(const bool *)call->input ? watch_pause : watch_resume)(&batch->txn, call->subject,
                                                                     &(struct verdict){0});
}

static void before_steering(struct call *call)
{
    call->sim->audit->watch.is_said_to_be_paused &= *(const bool *)call->input;
}

static void check_steering(struct call *call)
{
    struct tracked_watch *watch = &call->sim->audit->watch;

    REQUIRE((call->job.outcome == OUTCOME_NOT_FOUND) == (watch->stored == NULL),
            "P1: an operator is told wrongly whether the watch exists");
    watch->is_said_to_be_paused = watch->stored != NULL && *(const bool *)call->input;
}

static void steer_again(struct call *call)
{
    struct sim *sim = call->sim;

    *(bool *)call->input = (!sim->draining || sim->is_ageing) && sim_one_in(sim, 4);
    if (!sim->has_removed_sources) {
        call_again(call, sim_between(sim, 1, 3 * SECOND_MS));
    }
}

void watchers_start(struct sim *sim)
{
    static const struct reader_type type = {WATCH_NAME, sizeof(struct watcher), claim, begin_pass,
                                            stored};
    static const struct call_type steering = {"steer",        decide_steering,     before_steering,
                                              check_steering, .then = steer_again, .endless = true};

    readers_start(sim, &type);
    call_make(sim, &steering, TEXT(WATCH_NAME), &(bool){false}, sizeof(bool));
}
