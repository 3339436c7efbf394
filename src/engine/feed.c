#include "engine/feed.h"

#include "base/clock.h"
#include "core/order.h"
#include "engine/outbox.h"

#define PACK_BYTES_MAX  (32 * KIB) /* Before its last event. */
#define SCAN_PACKS_MAX  256
#define READ_BYTES_MAX  (4 * MIB)
#define PRUNE_PACKS_MAX 1024
#define PRUNE_BYTES_MAX MIB

static struct text pack_id(struct batch *batch, int64_t last_sequence)
{
    return key_of_number(&batch->ledger.arena, TEXT(""), last_sequence);
}

void feed_append(struct batch *batch, enum event_type type, struct text topic,
                 struct record *subject)
{
    struct ledger *ledger = &batch->ledger;
    struct event event = {++batch->ledger.totals.events_made, ledger->token, ledger->now_ms, type,
                          .topic = topic};
    struct codec codec = {.out = &batch->open_pack};

    if (batch->open_pack.size == 0) {
        format_code_event_origin(&codec, &event);
    }
    batch->scratch.size = 0;
    format_write_snapshot(&batch->scratch, subject);
    event.snapshot = buffer_text(&batch->scratch);
    format_code_event(&codec, &event);

    ledger_stir(ledger, TEXT_ABSENT);
    if (subject->kind == RECORD_ORDER) {
        ledger_stir(ledger, subject->id);
        ledger_stir(ledger, ((const struct order *)subject)->buyer);
    }
    if (batch->head.oldest_event_at_ms == NEVER) {
        batch->head.oldest_event_at_ms = ledger->now_ms;
    }
    if (batch->open_pack.size >= PACK_BYTES_MAX) {
        feed_seal(batch);
    }
}

void feed_seal(struct batch *batch)
{
    if (batch->open_pack.size > 0) {
        struct pack *pack = ledger_slot(&batch->ledger, RECORD_EVENTS,
                                        pack_id(batch, batch->ledger.totals.events_made));
        pack->bytes = arena_copy(&batch->ledger.arena, buffer_text(&batch->open_pack));
        ledger_save(&batch->ledger, &pack->record);
        batch->open_pack.size = 0;
    }
}

static record_vector packs_after(struct batch *batch, int64_t sequence, size_t rows_max,
                                 size_t bytes_max)
{
    struct store_range range = {pack_id(batch, sequence + 1),
                                pack_id(batch, batch->ledger.totals.events_made + 1), false,
                                rows_max, bytes_max};

    feed_seal(batch);
    record_vector packs = batch_scan(batch, RECORD_EVENTS, range).records;
    if (packs.count == 0 && !batch->failed) {
        batch_damaged(batch, "events");
    }
    return packs;
}

static struct feed_reader open_pack(const struct record *pack)
{
    struct feed_reader reader = {{.in = ((const struct pack *)pack)->bytes},
                                 .pack_end = key_number(pack->id)};

    format_code_event_origin(&reader.codec, &reader.event);
    reader.codec.damaged |= reader.event.sequence < 1;
    reader.event.sequence = MAX(reader.event.sequence, 1) - 1;
    return reader;
}

/* Read on in the pack as far as `sequence`, leaving that event's subject undecoded. */
static bool read_to(struct batch *batch, struct feed_reader *reader, int64_t sequence)
{
    while (reader->event.sequence < sequence && !reader->codec.damaged) {
        format_code_event(&reader->codec, &reader->event);
        reader->event.sequence++;
    }
    if (reader->event.sequence != sequence || reader->codec.damaged) {
        batch_damaged(batch, "events");
    }
    return !batch->failed;
}

static struct event decoded(struct batch *batch, const struct feed_reader *reader)
{
    struct event event = reader->event;

    event.subject = format_read_snapshot(event.snapshot, &batch->ledger.arena);
    if (event.subject == NULL) {
        batch_damaged(batch, "events");
    }
    return event;
}

bool feed_find(struct batch *batch, struct feed_reader *reader, int64_t sequence,
               struct event *event)
{
    if (sequence > reader->pack_end || sequence < reader->event.sequence) {
        record_vector packs = packs_after(batch, sequence - 1, 1, SIZE_MAX);
        if (packs.count == 0) {
            return false;
        }
        *reader = open_pack(packs.at[0]);
    }
    if (read_to(batch, reader, sequence)) {
        *event = decoded(batch, reader);
    }
    return !batch->failed;
}

static bool has_room(const struct feed_query *query, const struct feed_page *page)
{
    return (int64_t)page->events.count < query->limit;
}

static void read_pack(struct batch *batch, const struct record *pack,
                      const struct feed_query *query, struct feed_page *page)
{
    struct feed_reader reader = open_pack(pack);

    while (page->next < reader.pack_end && has_room(query, page) &&
           read_to(batch, &reader, ++page->next)) {
        if (event_matches(&reader.event, &query->filter)) {
            *ARENA_PUSH(&batch->ledger.arena, page->events) = decoded(batch, &reader);
        }
    }
}

enum outcome feed_read(struct batch *batch, const struct feed_query *query, struct feed_page *page)
{
    const struct totals *totals = &batch->ledger.totals;

    if (batch->ledger.scouting) {
        return OUTCOME_UNDECIDED;
    }
    *page = (struct feed_page){.next = MAX(query->after, totals->events_pruned)};
    if (query->after != ABSENT && query->after < totals->events_pruned) {
        return OUTCOME_CURSOR_TOO_OLD;
    }
    for (size_t bytes = 0; bytes < READ_BYTES_MAX && page->next < totals->events_made &&
                           has_room(query, page) && !batch->failed;) {
        record_vector packs = packs_after(batch, page->next, SCAN_PACKS_MAX, PACK_BYTES_MAX);
        for (size_t i = 0; i < packs.count; i++) {
            read_pack(batch, packs.at[i], query, page);
            /* A small one costs more than its bytes. */
            bytes += MAX(((const struct pack *)packs.at[i])->bytes.size, KIB);
        }
    }
    return batch->failed ? OUTCOME_STORE_UNAVAILABLE : OUTCOME_OK;
}

void feed_prune(struct batch *batch, int64_t closed_by_ms)
{
    struct totals *totals = &batch->ledger.totals;
    int64_t *oldest_ms = &batch->head.oldest_event_at_ms;

    if (*oldest_ms > closed_by_ms) {
        return;
    }
    int64_t needed_from = outbox_floor(batch);
    record_vector packs =
        packs_after(batch, totals->events_pruned, PRUNE_PACKS_MAX, PRUNE_BYTES_MAX);
    for (size_t i = 0; i < packs.count; i++) {
        struct feed_reader reader = open_pack(packs.at[i]);
        *oldest_ms = reader.event.at_ms;
        if (reader.pack_end >= needed_from) {
            /* Nothing tells us when the subscription moves on, so look again in a while. */
            *oldest_ms = MAX(*oldest_ms, closed_by_ms + MIN(batch->ledger.retention_ms, MINUTE_MS));
            batch->head_changed = true;
        }
        if (*oldest_ms > closed_by_ms || (i > 0 && i == packs.count - 1)) {
            return; /* The last one read only tells when to come back. */
        }
        totals->events_pruned = reader.pack_end;
        ledger_delete(&batch->ledger, packs.at[i]);
    }
    if (totals->events_pruned == totals->events_made) {
        *oldest_ms = NEVER;
    }
}
