#include "core/ledger.h"

#include "base/invariant.h"
#include "core/kinds.h"

#define ENTRIES_MIN 64

/* An open-addressed table, at most half full. */
struct ledger_entry {
    uint64_t hash;
    struct record *record;
};

void ledger_free(struct ledger *ledger)
{
    arena_free(&ledger->arena);
    *ledger = (struct ledger){0};
}

static void grow(struct ledger *ledger)
{
    size_t capacity = MAX(ledger->entry_capacity * 4, ENTRIES_MIN);
    struct ledger_entry *entries = ARENA_NEW(&ledger->arena, struct ledger_entry, capacity);

    for (size_t i = 0; i < ledger->entry_capacity; i++) {
        if (ledger->entries[i].record != NULL) {
            size_t at = ledger->entries[i].hash;
            while (entries[at & (capacity - 1)].record != NULL) {
                at++;
            }
            entries[at & (capacity - 1)] = ledger->entries[i];
        }
    }
    ledger->entries = entries;
    ledger->entry_capacity = capacity;
}

void *ledger_slot(struct ledger *ledger, enum record_kind kind, struct text id)
{
    if (ledger->entry_count * 2 >= ledger->entry_capacity) {
        grow(ledger);
    }
    /* The seed is random, so that nobody can choose ids that collide. */
    uint64_t hash = text_hash(id, ledger->token + kind);

    for (size_t at = hash;; at++) {
        struct ledger_entry *entry = &ledger->entries[at & (ledger->entry_capacity - 1)];
        if (entry->record == NULL) {
            *entry = (struct ledger_entry){hash, arena_alloc(&ledger->arena, kinds[kind].size)};
            *entry->record = (struct record){.id = id, .kind = kind};
            ledger->entry_count++;
            return entry->record;
        }
        if (entry->hash == hash && entry->record->kind == kind &&
            text_equal(entry->record->id, id)) {
            return entry->record;
        }
    }
}

void *ledger_get(struct ledger *ledger, enum record_kind kind, struct text id)
{
    struct record *record = ledger_slot(ledger, kind, id);

    if (!record->loaded) {
        ledger->missed = true;
        if (!record->wanted) {
            record->wanted = true;
            *ARENA_PUSH(&ledger->arena, ledger->wanted) = record;
        }
    }
    return record;
}

void ledger_save(struct ledger *ledger, struct record *record)
{
    INVARIANT(!ledger->scouting);

    if (!record->changed) {
        *ARENA_PUSH(&ledger->arena, ledger->changed) = record;
    }
    record->loaded = record->exists = record->changed = true;
}

void ledger_delete(struct ledger *ledger, struct record *record)
{
    ledger_save(ledger, record);
    record->exists = false;
    memset(record + 1, 0, kinds[record->kind].size - sizeof *record);
}

void ledger_schedule(struct ledger *ledger, enum lane lane, int64_t at_ms,
                     const struct record *record)
{
    *ARENA_PUSH(&ledger->arena, ledger->deadlines[lane]) =
        (struct deadline){at_ms, record->kind, record->id};
}

void ledger_stir(struct ledger *ledger, struct text name)
{
    *ARENA_PUSH(&ledger->arena, ledger->stirred) = name;
}

void ledger_emit(struct ledger *ledger, enum event_type type, struct text topic,
                 struct record *subject)
{
    INVARIANT(subject->changed);
    ledger->witness(ledger, type, topic, subject);
}
