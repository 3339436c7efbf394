#include "engine/batch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/invariant.h"
#include "core/queue.h"
#include "engine/deadlines.h"
#include "engine/feed.h"

#define TURNS_IN_A_LEASE 8

static void witness(struct ledger *ledger, enum event_type type, struct text topic,
                    struct record *subject)
{
    feed_append(OWNER_OF(ledger, struct batch, ledger), type, topic, subject);
}

bool batch_begin(struct batch *batch, struct store *store, struct text space, uint64_t token)
{
    struct store_head head = {0};

    *batch = (struct batch){
        .store = store, .space = space, .ledger = {.token = token, .witness = witness}};
    batch->failed =
        !store->driver->begin(store, space, &batch->ledger.arena, &head, &batch->error) ||
        !format_read_head(head.value, &batch->head, &batch->error);
    batch->token_at_begin = head.token;
    batch->ledger.totals = batch->head.totals;
    return !batch->failed;
}

void batch_end(struct batch *batch)
{
    batch->store->driver->end(batch->store);
    buffer_free(&batch->scratch);
    buffer_free(&batch->open_pack);
    ledger_free(&batch->ledger);
}

void batch_damaged(struct batch *batch, const char *what)
{
    batch->failed = !error_set(&batch->error, "the stored %s are damaged", what);
}

/* A record that the batch has written in the meantime is newer than what the store says. */
static void fill(struct batch *batch, struct record *record, struct text value)
{
    if (!record->loaded && !batch->failed) {
        record->exists = value.at != NULL;
        record->loaded =
            !record->exists || format_read(value, record, &batch->ledger.arena, &batch->error);
        batch->failed = !record->loaded;
    }
}

/* Load the wanted records. Any left over at `bytes_max` wait until they are wanted again. */
static void load(struct batch *batch, size_t bytes_max)
{
    struct ledger *ledger = &batch->ledger;
    size_t wanted = ledger->wanted.count, count = wanted;

    if (wanted == 0 || batch->failed) {
        return;
    }
    struct row *rows = ARENA_NEW(&ledger->arena, struct row, wanted);
    for (size_t i = 0; i < wanted; i++) {
        struct record *record = ledger->wanted.at[i];
        record->wanted = false;
        rows[i].key = format_key(&ledger->arena, record->kind, record->id);
    }
    batch->failed =
        !batch->store->driver->get(batch->store, rows, &count, bytes_max, &batch->error);
    for (size_t i = 0; i < count; i++) {
        fill(batch, ledger->wanted.at[i], rows[i].value);
    }
    ledger->wanted.count = 0;
}

static void forget_wants(struct ledger *ledger)
{
    while (ledger->wanted.count > 0) {
        ledger->wanted.at[--ledger->wanted.count]->wanted = false;
    }
}

bool batch_scout(struct batch *batch)
{
    struct ledger *ledger = &batch->ledger;
    bool first_round = !ledger->scouting, wanted = ledger->wanted.count > 0;

    /* Half the room is left for what the rules will write. */
    size_t room = LEDGER_BYTES_MAX / 2 - MIN(ledger->arena.used_bytes, LEDGER_BYTES_MAX / 2);
    if (room > 0) {
        load(batch, room);
    }
    forget_wants(ledger);
    ledger->scouting = (first_round || wanted) && room > 0 && !batch->failed;
    return ledger->scouting;
}

int64_t batch_turn_end_us(const struct batch *batch)
{
    int64_t lease_us = batch->store->lease_ms * 1000;

    return lease_us > 0 ? clock_steady_us() + lease_us / TURNS_IN_A_LEASE : NEVER;
}

bool batch_has_time(int64_t turn_end_us)
{
    return turn_end_us == NEVER || clock_steady_us() < turn_end_us;
}

/* Do whatever keeps the ledger from being ready. */
static void catch_up(struct batch *batch)
{
    load(batch, SIZE_MAX);
    while (batch->ledger.unserved.count > 0 && !batch->failed) {
        batch->ledger.missed = false;
        queue_serve(&batch->ledger);
        load(batch, SIZE_MAX);
    }
}

enum outcome batch_decide(struct batch *batch, batch_rule *rule, void *context)
{
    enum outcome outcome = OUTCOME_UNDECIDED;

    INVARIANT(!batch->ledger.scouting);
    while (outcome == OUTCOME_UNDECIDED && !batch->failed) {
        batch->ledger.missed = false;
        outcome = rule(batch, context);
        catch_up(batch);
    }
    return batch->failed ? OUTCOME_STORE_UNAVAILABLE : outcome;
}

struct application {
    record_rule *rule;
    struct record *record;
};

static enum outcome apply(struct batch *batch, void *context)
{
    const struct application *application = context;
    struct record *record = application->record;

    ledger_get(&batch->ledger, record->kind, record->id);
    if (application->rule != NULL) {
        application->rule(&batch->ledger, record);
    }
    return ledger_ready(&batch->ledger) ? OUTCOME_OK : OUTCOME_UNDECIDED;
}

bool batch_apply(struct batch *batch, record_rule *rule, struct record *record)
{
    struct application application = {rule, record};

    if (batch->ledger.scouting) {
        return apply(batch, &application) == OUTCOME_OK;
    }
    return batch_decide(batch, apply, &application) == OUTCOME_OK;
}

static int ascending(const void *a, const void *b)
{
    return text_compare((*(struct record *const *)a)->id, (*(struct record *const *)b)->id);
}

static int descending(const void *a, const void *b)
{
    return ascending(b, a);
}

static void add_changed(struct batch *batch, enum record_kind kind, const struct store_range *range,
                        struct batch_scan *scan)
{
    struct ledger *ledger = &batch->ledger;
    size_t stored = scan->records.count;
    int onward = range->reverse ? -1 : 1;

    for (size_t i = 0; i < ledger->changed.count; i++) {
        struct record *record = ledger->changed.at[i];
        if (record->kind == kind && record->exists && text_compare(record->id, range->from) >= 0 &&
            text_compare(record->id, range->to) < 0 &&
            (scan->reached.at == NULL || onward * text_compare(record->id, scan->reached) <= 0)) {
            *ARENA_PUSH(&ledger->arena, scan->records) = record;
        }
    }
    if (scan->records.count > stored) {
        qsort(scan->records.at, scan->records.count, sizeof(struct record *),
              range->reverse ? descending : ascending);
    }
}

struct batch_scan batch_scan(struct batch *batch, enum record_kind kind, struct store_range range)
{
    struct ledger *ledger = &batch->ledger;
    struct batch_scan scan = {0};
    struct store_scan stored = {0};

    range.to = text_or(range.to, TEXT("\xFF")); /* No id starts with it: it is not UTF-8. */
    if (batch->failed || text_compare(range.from, range.to) >= 0) {
        return scan;
    }
    struct store_range keys = range;
    keys.from = format_key(&ledger->arena, kind, range.from);
    keys.to = format_key(&ledger->arena, kind, range.to);
    batch->failed = !batch->store->driver->scan(batch->store, &keys, &stored, &batch->error);

    for (size_t i = 0; i < stored.rows.count; i++) {
        struct record *record = ledger_slot(ledger, kind, format_id_of_key(stored.rows.at[i].key));
        fill(batch, record, stored.rows.at[i].value);
        if (!record->changed) {
            *ARENA_PUSH(&ledger->arena, scan.records) = record;
        }
        scan.reached = stored.cut_short ? record->id : TEXT_ABSENT;
    }
    add_changed(batch, kind, &range, &scan);
    return batch->failed ? (struct batch_scan){0} : scan;
}

bool batch_has_changes(const struct batch *batch)
{
    return batch->ledger.changed.count > 0 || batch->head_changed;
}

static struct row row_of(struct batch *batch, struct record *record)
{
    struct row row = {.key = format_key(&batch->ledger.arena, record->kind, record->id)};

    if (record->exists) {
        batch->scratch.size = 0;
        format_write(&batch->scratch, record);
        row.value = arena_copy(&batch->ledger.arena, buffer_text(&batch->scratch));
    }
    return row;
}

bool batch_commit(struct batch *batch)
{
    struct ledger *ledger = &batch->ledger;

    if (batch->failed) {
        return false;
    }
    feed_seal(batch);
    deadlines_seal(batch);
    if (!batch_has_changes(batch) && batch->token_at_begin != 0) {
        ledger->token = batch->token_at_begin;
    }
    struct row *rows = ARENA_NEW(&ledger->arena, struct row, ledger->changed.count);
    for (size_t i = 0; i < ledger->changed.count; i++) {
        rows[i] = row_of(batch, ledger->changed.at[i]);
    }
    batch->head.totals = ledger->totals;
    batch->scratch.size = 0;
    format_write_head(&batch->scratch, &batch->head);

    struct store_head head = {ledger->token, buffer_text(&batch->scratch)};
    batch->failed = !batch->store->driver->commit(batch->store, batch->token_at_begin, head, rows,
                                                  ledger->changed.count, &batch->error);
    return !batch->failed;
}
