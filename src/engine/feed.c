#include "engine/feed.h"

#include "base/clock.h"

#define PACK_BYTES_MAX  (32 * KIB) /* Before its last event. */
#define SCAN_PACKS_MAX  256
#define READ_BYTES_MAX  (4 * MIB)
#define PRUNE_PACKS_MAX 1024
#define PRUNE_BYTES_MAX MIB

/* A pack starts with its first event's number and with what all its events share. */
static void code_opening(struct codec *codec, struct event *event)
{
    codec_integer(codec, &event->sequence);
    codec_fixed(codec, &event->token);
    codec_integer(codec, &event->at_ms);
}

/* What filters need comes first, so that an event can be passed over unread. */
static void code_event(struct codec *codec, struct event *event, struct text *snapshot)
{
    event->type = codec_choice(codec, event->type, EVENT_TYPE_COUNT);
    codec_text(codec, &event->topic);
    codec_text(codec, snapshot);
}

static struct text pack_id(struct batch *batch, int64_t last_sequence)
{
    return key_of_number(&batch->ledger.arena, TEXT(""), last_sequence);
}

void feed_append(struct batch *batch, enum event_type type, struct text topic,
                 struct record *subject)
{
    struct ledger *ledger = &batch->ledger;
    struct event event = {
        ++batch->head.events_made, ledger->token, ledger->now_ms, type, topic, NULL};
    struct codec codec = {.out = &batch->open_pack};

    if (batch->open_pack.size == 0) {
        code_opening(&codec, &event);
    }
    batch->scratch.size = 0;
    format_write_snapshot(&batch->scratch, subject);
    struct text snapshot = buffer_text(&batch->scratch);
    code_event(&codec, &event, &snapshot);

    *ARENA_PUSH(&ledger->arena, batch->subjects) = subject;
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
        struct pack *pack =
            ledger_slot(&batch->ledger, RECORD_EVENTS, pack_id(batch, batch->head.events_made));
        pack->bytes = arena_copy(&batch->ledger.arena, buffer_text(&batch->open_pack));
        ledger_save(&batch->ledger, &pack->record);
        batch->open_pack.size = 0;
    }
}

static record_vector packs_after(struct batch *batch, int64_t sequence, size_t rows_max,
                                 size_t bytes_max)
{
    struct store_range range = {pack_id(batch, sequence + 1),
                                pack_id(batch, batch->head.events_made + 1), false, rows_max,
                                bytes_max};

    feed_seal(batch);
    record_vector packs = batch_scan(batch, RECORD_EVENTS, range).records;
    if (packs.count == 0 && !batch->failed) {
        batch_damaged(batch, "events");
    }
    return packs;
}

static bool matches(const struct feed_filter *filter, const struct event *event)
{
    bool topic_matches = filter->topics.count == 0;

    for (size_t i = 0; i < filter->topics.count; i++) {
        topic_matches |= text_equal(filter->topics.at[i], text_or(event->topic, TOPIC_DEFAULT));
    }
    return topic_matches && (filter->types == ABSENT || (filter->types >> event->type & 1));
}

static bool is_full(const struct feed_query *query, const struct feed_page *page, size_t bytes)
{
    return (int64_t)page->events.count >= query->limit || bytes >= READ_BYTES_MAX;
}

static void read_pack(struct batch *batch, const struct pack *pack, const struct feed_query *query,
                      struct feed_page *page)
{
    struct codec codec = {.in = pack->bytes};
    struct event event = {0};
    struct text snapshot;

    code_opening(&codec, &event);
    codec.damaged |= event.sequence < 1 || event.sequence > page->next + 1 || codec.in.size == 0;
    for (; codec.in.size > 0 && !codec.damaged && !is_full(query, page, 0); event.sequence++) {
        code_event(&codec, &event, &snapshot);
        if (event.sequence > page->next && matches(&query->filter, &event)) {
            event.subject = format_read_snapshot(snapshot, &batch->ledger.arena);
            codec.damaged |= event.subject == NULL;
            *ARENA_PUSH(&batch->ledger.arena, page->events) = event;
        }
        page->next = MAX(page->next, event.sequence);
    }
    if (codec.damaged) {
        batch_damaged(batch, "events");
    }
}

enum outcome feed_read(struct batch *batch, const struct feed_query *query, struct feed_page *page)
{
    const struct head *head = &batch->head;
    size_t bytes = 0;

    if (batch->ledger.scouting) {
        return OUTCOME_UNDECIDED;
    }
    *page = (struct feed_page){.next = MAX(query->after, head->events_pruned)};
    if (query->after != ABSENT && query->after < head->events_pruned) {
        return OUTCOME_CURSOR_TOO_OLD;
    }
    while (page->next < head->events_made && !is_full(query, page, bytes) && !batch->failed) {
        record_vector packs = packs_after(batch, page->next, SCAN_PACKS_MAX, PACK_BYTES_MAX);
        for (size_t i = 0; i < packs.count && !is_full(query, page, bytes); i++) {
            const struct pack *pack = (struct pack *)packs.at[i];
            read_pack(batch, pack, query, page);
            bytes += MAX(pack->bytes.size, KIB); /* A small one costs more than its bytes. */
        }
    }
    return OUTCOME_OK;
}

void feed_prune(struct batch *batch, int64_t closed_by_ms)
{
    struct head *head = &batch->head;

    if (head->oldest_event_at_ms > closed_by_ms) {
        return;
    }
    record_vector packs = packs_after(batch, head->events_pruned, PRUNE_PACKS_MAX, PRUNE_BYTES_MAX);
    for (size_t i = 0; i < packs.count; i++) {
        struct codec codec = {.in = ((struct pack *)packs.at[i])->bytes};
        struct event first = {0};
        code_opening(&codec, &first);
        head->oldest_event_at_ms = first.at_ms;
        if (first.at_ms > closed_by_ms || (i > 0 && i == packs.count - 1)) {
            return; /* The last one read only tells when to come back. */
        }
        head->events_pruned = key_number(packs.at[i]->id);
        ledger_delete(&batch->ledger, packs.at[i]);
    }
    if (head->events_pruned == head->events_made) {
        head->oldest_event_at_ms = NEVER;
    }
}
