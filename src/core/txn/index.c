#include "core/txn/index.h"

#include "base/codec.h"
#include "base/invariant.h"

static const struct field entry_fields[] = {
    STORED(struct index_entry, 2, owner_id, ID),
    STORED(struct index_entry, 3, label, ID),
    STORED(struct index_entry, 4, until_ms, TIME),
};

const struct shape index_entry_shape = {RECORD_SHAPE(struct index_entry, entry_fields)};

const struct index *index_of_kind(const struct kind *kind)
{
    return kind->shape == &index_entry_shape ? OWNER_OF(kind, struct index, entries) : NULL;
}

struct text index_bound(struct arena *arena, struct text group, int64_t position)
{
    return key_of_number(arena, group, position);
}

static struct index_place place_of(const struct index *index, const struct record *record)
{
    INVARIANT(record->kind == index->owner && record->loaded);

    return record->exists ? index->place(record) : (struct index_place){.position = ABSENT};
}

static struct text id_at(const struct index *index, struct index_place place, struct text owner_id,
                         struct arena *arena)
{
    if (place.position == ABSENT) {
        return TEXT_ABSENT;
    }
    struct text bound = index_bound(arena, place.group, place.position);
    return index->is_unique ? bound : key_of_texts(arena, bound, owner_id);
}

struct text index_entry_id(const struct index *index, const struct record *record,
                           struct arena *arena)
{
    return id_at(index, place_of(index, record), record->id, arena);
}

struct text index_owner_id(const struct index_entry *entry)
{
    struct text rest = entry->record.id;

    text_split(&rest, '\0'); /* The group. */
    return text_or(entry->owner_id, text_after(rest, MIN(rest.size, KEY_NUMBER_BYTES + 1)));
}

static size_t index_count(const struct kind *kind)
{
    size_t count = 0;

    while (kind->indexes != NULL && kind->indexes[count] != NULL) {
        count++;
    }
    return count;
}

void index_note_places(struct txn *txn, struct record *record)
{
    INVARIANT(record->loaded);

    size_t count = record->exists ? index_count(record->kind) : 0;

    record->places = count > 0 ? ARENA_NEW(&txn->arena, struct index_place, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        record->places[i] = place_of(record->kind->indexes[i], record);
    }
}

static void put_entry(struct txn *txn, const struct index *index, struct text owner_id,
                      struct index_place place)
{
    if (place.position != ABSENT) {
        struct index_entry *entry =
            txn_record(txn, &index->entries, id_at(index, place, owner_id, &txn->arena));
        entry->owner_id = index->is_unique ? owner_id : TEXT_ABSENT;
        entry->label = place.label;
        entry->until_ms = place.until_ms;
        txn_save(txn, &entry->record);
    }
}

void index_add(struct txn *txn, const struct index *index, const struct record *record)
{
    put_entry(txn, index, record->id, place_of(index, record));
}

static bool places_equal(struct index_place a, struct index_place b)
{
    return a.position == b.position && a.until_ms == b.until_ms && text_equal(a.group, b.group) &&
           text_equal(a.label, b.label);
}

static void move_entry(struct txn *txn, const struct index *index, struct text owner_id,
                       struct index_place from, struct index_place to)
{
    if (places_equal(from, to)) {
        return;
    }
    if (from.position != ABSENT) {
        txn_delete(txn,
                   txn_record(txn, &index->entries, id_at(index, from, owner_id, &txn->arena)));
    }
    put_entry(txn, index, owner_id, to);
}

void index_update(struct txn *txn)
{
    static const struct index_place nowhere = {.position = ABSENT};

    for (size_t next = 0; next < txn->unindexed.count; next++) {
        struct record *record = txn->unindexed.at[next];
        const struct index_place *before = record->places;
        index_note_places(txn, record);
        for (size_t i = 0; record->kind->indexes[i] != NULL; i++) {
            move_entry(txn, record->kind->indexes[i], record->id, before ? before[i] : nowhere,
                       record->places ? record->places[i] : nowhere);
        }
        record->unindexed = false;
    }
    txn->unindexed.count = 0;
}
