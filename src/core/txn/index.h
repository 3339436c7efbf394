/* Indexes: the records of one kind in another order, usually by time.
 *
 * An index is declared beside its record, by a function that says where a record belongs, and is
 * named in the record's kind. No rule touches its entries: they follow from what is saved and
 * deleted. Records that are older than the index are added by engine/index_build.h.
 *
 * Invariant: at every commit, an index that is built has one entry for each place that a record
 * has in it, and no other. */
#ifndef LAPSE_CORE_TXN_INDEX_H
#define LAPSE_CORE_TXN_INDEX_H

#include "core/txn/txn.h"

struct index_place {
    /* Entries sort by group, position and rank, and then by their record's id. */
    struct text group; /* Optional. It holds no NUL. */
    int64_t position;
    int64_t rank; /* Only in an index that has `rank_bytes`. */

    /* Optional. They are copied into the entry, so that a list need not load the record. `until`
     * says how far the entry reaches, in the index's own terms. */
    struct text label;
    int64_t until;

    const struct index *index; /* Set by index_put(). */
};

/* The places of one record, while they are collected. */
struct placing {
    VECTOR_OF(struct index_place) places;
    const struct index *index;
    struct arena *arena;
};

struct index {
    struct kind entries;
    const struct kind *owner;

    /* Call index_put() for each place of a record that exists. It may have none. */
    void (*place)(const struct record *record, struct placing *placing);

    size_t rank_bytes; /* How many of a rank's low bytes a key has. */
    bool is_unique;    /* No two records have one position, so the keys need no id. */
};

struct index_entry {
    struct record record;
    struct text owner_id; /* Only in a unique index; see index_owner_id(). */
    struct text label;
    int64_t until;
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

void index_put(struct placing *placing, struct index_place place);

/* The places that a loaded record should have, in all the indexes of its kind. */
struct placing index_places(const struct record *record, struct arena *arena);

/* The group's entries from `position` on sort at or after this, and earlier ones before it. */
struct text index_bound(struct arena *arena, struct text group, int64_t position);

/* The start of the id of an entry at this place: all but its record's id. */
struct text index_place_key(const struct index_place *place, struct arena *arena);

struct text index_entry_id(const struct index_place *place, struct text owner_id,
                           struct arena *arena);

/* What an entry says. The place lacks the label and `until`. */
struct index_place index_entry_place(const struct index_entry *entry);
struct text index_owner_id(const struct index_entry *entry);

/* Whether a loaded record calls for this entry. */
bool index_entry_is_due(const struct record *entry, const struct record *owner,
                        struct arena *arena);

/* Note where a record is indexed. Call it on loading the record, before any rule sees it. */
void index_note_places(struct txn *txn, struct record *record);

/* Write a record's entries in one index, whether or not it has them already. */
void index_add(struct txn *txn, const struct index *index, const struct record *record);

/* Move the entries of the records that have changed. Call it between rules, before reading an index
 * and before the commit. */
void index_update(struct txn *txn);

#endif
