#include "relays.h"

#include "audit.h"
#include "outbox_table.h"
#include "reader.h"

struct relay {
    struct reader reader;
    bool is_in_round;
    int64_t drained_at_ms;
};

/* One reading. Its rows go to the node a few at a time, as they may fall into several batches. */
struct round {
    struct relay *relay;
    int64_t began_at_ms;
    struct read_row *rows[OUTBOX_ROWS_MAX];
    size_t count;
    size_t first, end; /* Of those that are with the node. */
};

static enum outcome decide_rows(struct call *call, struct batch *batch)
{
    const struct round *round = call->input;

    for (size_t i = round->first; i < round->end; i++) {
        if (outbox_apply(&batch->txn, &round->rows[i]->row) != OUTCOME_OK &&
            !batch->txn.prefetching) {
            return OUTCOME_UNDECIDED;
        }
    }
    return batch->txn.prefetching ? OUTCOME_UNDECIDED : OUTCOME_OK;
}

static void check_rows(struct call *call)
{
    const struct round *round = call->input;

    for (size_t i = round->first; i < round->end; i++) {
        audit_outbox_status(call->sim->audit, &round->rows[i]->row);
    }
}

static void settle(struct sim *sim, void *subject)
{
    const struct round *round = subject;
    struct relay *relay = round->relay;
    bool has_made_all = true;

    relay->is_in_round = false;
    if (!reader_is_alive(&relay->reader) || !reader_reaches_database(&relay->reader) ||
        sim->database == DATABASE_READ_ONLY) {
        return;
    }
    for (size_t i = 0; i < round->count; i++) {
        const struct outbox_row *row = &round->rows[i]->row;
        has_made_all &= row->status != 0;
        if (row->status != 0) {
            sim->outbox->rows[row->fingerprint].state = SHOP_CALL_SETTLED;
        }
    }
    relay->drained_at_ms = has_made_all ? round->began_at_ms : relay->drained_at_ms;
}

static void take_next_rows(struct sim *sim, struct round *round)
{
    size_t count = (size_t)sim_between(sim, 1, 6);

    round->first = round->end;
    round->end = MIN(round->count, round->end + count);
}

static void go_on(struct call *call)
{
    struct round *round = call->input;
    struct sim *sim = call->sim;

    if (round->end < round->count) {
        take_next_rows(sim, round);
        call_again(call, 1);
    } else {
        sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 4) ? SECOND_MS : 5), settle, round);
    }
}

static void begin_round(struct reader *reader)
{
    static const struct call_type type = {"make the calls of", decide_rows, .check = check_rows,
                                          .then = go_on, .endless = true};
    struct round round = {(struct relay *)reader, .began_at_ms = reader->claimed_at_ms};

    if (!round.relay->is_in_round && reader_reaches_database(reader)) {
        round.relay->is_in_round = true;
        round.count = outbox_table_read(reader->sim, round.rows);
        take_next_rows(reader->sim, &round);
        reader_call(reader, &type, &round, sizeof round);
    }
}

static enum outcome claim(struct reader *reader, struct txn *txn)
{
    struct outbox_claim claim = {reader->claim, ((struct relay *)reader)->drained_at_ms};
    enum outcome outcome = outbox_claim(txn, &claim, &(struct verdict){0});

    reader->claim = claim.claim;
    return outcome;
}

static const struct source_record *stored(const struct audit *audit)
{
    return audit->outbox.stored ? &audit->outbox.stored->source : NULL;
}

void relays_start(struct sim *sim)
{
    static const struct reader_type type = {OUTBOX_NAME, sizeof(struct relay), claim, begin_round,
                                            stored};

    readers_start(sim, &type);
}
