#include "core/txn/index.h"

#include "base/codec.h"
#include "base/invariant.h"

static const struct field entry_fields[] = {
    STORED(struct index_entry, 2, owner_id, ID),
    STORED(struct index_entry, 3, label, ID),
    STORED(struct index_entry, 4, until, INTEGER),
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

void index_put(struct placing *placing, struct index_place place)
{
    place.index = placing->index;
    *ARENA_PUSH(placing->arena, placing->places) = place;
}

struct placing index_places(const struct record *record, struct arena *arena)
{
    INVARIANT(record->loaded);

    struct placing placing = {.arena = arena};

    for (const struct index *const *index = record->kind->indexes;
         record->exists && index != NULL && *index != NULL; index++) {
        placing.index = *index;
        (*index)->place(record, &placing);
    }
    return placing;
}

struct text index_place_key(const struct index_place *place, struct arena *arena)
{
    struct text bound = index_bound(arena, place->group, place->position);
    size_t size = bound.size + place->index->rank_bytes;

    if (size == bound.size) {
        return bound;
    }
    char *key = memcpy(arena_alloc(arena, size), bound.at, bound.size);
    for (size_t i = bound.size; i < size; i++) {
        key[i] = (char)((uint64_t)place->rank >> 8 * (size - 1 - i));
    }
    return (struct text){key, size};
}

struct text index_entry_id(const struct index_place *place, struct text owner_id,
                           struct arena *arena)
{
    struct text key = index_place_key(place, arena);

    return place->index->is_unique ? key : key_of_texts(arena, key, owner_id);
}

/* Remove a big-endian number from the front. A damaged key may be too short for it. */
static int64_t take_number(struct text *rest, size_t bytes)
{
    uint64_t number = 0;

    for (; bytes > 0 && rest->size > 0; bytes--, *rest = text_after(*rest, 1)) {
        number = number << 8 | (unsigned char)rest->at[0];
    }
    return (int64_t)number;
}

static struct index_place take_place(const struct index_entry *entry, struct text *rest)
{
    struct index_place place = {.index = OWNER_OF(entry->record.kind, struct index, entries)};

    *rest = entry->record.id;
    place.group = text_split(rest, '\0');
    place.position = take_number(rest, KEY_NUMBER_BYTES);
    place.rank = take_number(rest, place.index->rank_bytes);
    text_take(rest, TEXT("\0"));
    return place;
}

struct index_place index_entry_place(const struct index_entry *entry)
{
    return take_place(entry, &(struct text){0});
}

struct text index_owner_id(const struct index_entry *entry)
{
    struct text rest;

    take_place(entry, &rest);
    return text_or(entry->owner_id, rest);
}

bool index_entry_is_due(const struct record *entry, const struct record *owner, struct arena *arena)
{
    struct placing due = index_places(owner, arena);

    for (size_t i = 0; i < due.places.count; i++) {
        if (&due.places.at[i].index->entries == entry->kind &&
            text_equal(index_entry_id(&due.places.at[i], owner->id, arena), entry->id)) {
            return true;
        }
    }
    return false;
}

void index_note_places(struct txn *txn, struct record *record)
{
    struct placing now = index_places(record, &txn->arena);

    record->places = now.places.at;
    record->place_count = now.places.count;
}

static struct index_entry *entry_at(struct txn *txn, const struct index_place *place,
                                    struct text owner_id)
{
    return txn_record(txn, &place->index->entries, index_entry_id(place, owner_id, &txn->arena));
}

static void put_entry(struct txn *txn, const struct index_place *place, struct text owner_id)
{
    struct index_entry *entry = entry_at(txn, place, owner_id);

    entry->owner_id = place->index->is_unique ? owner_id : TEXT_ABSENT;
    entry->label = place->label;
    entry->until = place->until;
    txn_save(txn, &entry->record);
}

void index_add(struct txn *txn, const struct index *index, const struct record *record)
{
    for (size_t i = 0; i < record->place_count; i++) {
        if (record->places[i].index == index) {
            put_entry(txn, &record->places[i], record->id);
        }
    }
}

static bool has_place(const struct record *record, const struct index_place *place)
{
    for (size_t i = 0; i < record->place_count; i++) {
        const struct index_place *own = &record->places[i];
        if (own->index == place->index && own->position == place->position &&
            own->rank == place->rank && own->until == place->until &&
            text_equal(own->group, place->group) && text_equal(own->label, place->label)) {
            return true;
        }
    }
    return false;
}

/* Deletions go first, since a place that differs only in what it copies keeps its key. */
static void move_entries(struct txn *txn, struct record *record)
{
    const struct record before = *record;

    index_note_places(txn, record);
    for (size_t i = 0; i < before.place_count; i++) {
        if (!has_place(record, &before.places[i])) {
            txn_delete(txn, &entry_at(txn, &before.places[i], record->id)->record);
        }
    }
    for (size_t i = 0; i < record->place_count; i++) {
        if (!has_place(&before, &record->places[i])) {
            put_entry(txn, &record->places[i], record->id);
        }
    }
}

void index_update(struct txn *txn)
{
    for (size_t next = 0; next < txn->unindexed.count; next++) {
        move_entries(txn, txn->unindexed.at[next]);
        txn->unindexed.at[next]->unindexed = false;
    }
    txn->unindexed.count = 0;
}
