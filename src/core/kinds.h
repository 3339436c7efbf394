/* Every kind of record. */
#ifndef LAPSE_CORE_KINDS_H
#define LAPSE_CORE_KINDS_H

#include "core/txn/index.h"

/* The engine's own, which no rule touches. */
extern const struct kind deadline_pack_kind, event_pack_kind, index_progress_kind;

/* How far the building of an index has come; see engine/index_build.h. Its id is the letter. */
struct index_progress {
    struct record record;
    bool is_swept;
    struct text reached;
};

/* Ends with NULL. The entries of their indexes are kinds as well, and are not listed. */
extern const struct kind *const kinds[];

/* The listed kind with this letter, or NULL. */
const struct kind *kind_of_letter(char letter);

/* The kind of any stored key; NULL if it is of none. */
const struct kind *kind_of_key(struct text key);

/* Every index in turn: the first after NULL, and NULL after the last. */
const struct index *kinds_next_index(const struct index *previous);

/* The index_bit() of them all. */
int64_t kinds_index_bits(void);

#endif
