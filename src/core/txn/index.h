/* Indexes: the records of one kind in another order, usually by time.
 *
 * An index is declared beside its record, by a function that says where a record belongs, and is
 * named in the record's kind. No rule touches its entries: they follow from what is saved and
 * deleted. Records that are older than the index are added by engine/index_build.h.
 *
 * Invariant: at every commit, an index that is built has one entry for each record that belongs in
 * it, and no other. */
#ifndef LAPSE_CORE_TXN_INDEX_H
#define LAPSE_CORE_TXN_INDEX_H

#include "core/txn/txn.h"

struct index_place {
    /* Entries sort by group, then by position, then by their record's id. */
    struct text group; /* Optional. It holds no NUL. */
    int64_t position;  /* ABSENT if the record does not belong in the index. */

    /* Optional. They are copied into the entry, so that a list can filter without loading
     * records. */
    struct text label;
    int64_t until_ms;
};

struct index {
    struct kind entries;
    const struct kind *owner;
    struct index_place (*place)(const struct record *record); /* Of a record that exists. */
    bool is_unique; /* No two records have one position, so the keys need no id. */
};

struct index_entry {
    struct record record;
    struct text owner_id; /* Only in a unique index; see index_owner_id(). */
    struct text label;
    int64_t until_ms;
};

extern const struct shape index_entry_shape;

/* clang-format off */
/* The first members of a struct index. Its letter is one that no kind or other index has. */
#define INDEX(letter_, name_, owner_) \
    .entries = {.letter = (letter_), .name = (name_), .shape = &index_entry_shape}, .owner = (owner_)

/* For a kind's `indexes`. */
#define INDEXES(...) ((const struct index *const[]){__VA_ARGS__, NULL})
/* clang-format on */

/* The index whose entries are of this kind, or NULL. */
const struct index *index_of_kind(const struct kind *kind);

/* Its bit in a set of indexes. */
static inline int64_t index_bit(const struct index *index)
{
    return letter_bit(index->entries.letter);
}

/* The group's entries from `position` on sort at or after this, and earlier ones before it. */
struct text index_bound(struct arena *arena, struct text group, int64_t position);

/* The id of the entry that a record should have; absent if it should have none. */
struct text index_entry_id(const struct index *index, const struct record *record,
                           struct arena *arena);

struct text index_owner_id(const struct index_entry *entry);

/* Note where a record is indexed. Call it on loading the record, before any rule sees it. */
void index_note_places(struct txn *txn, struct record *record);

/* Write a record's entry, whether or not it has one already. */
void index_add(struct txn *txn, const struct index *index, const struct record *record);

/* Move the entries of the records that have changed. Call it between rules, before reading an index
 * and before the commit. */
void index_update(struct txn *txn);

#endif
