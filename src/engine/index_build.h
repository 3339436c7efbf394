/* Adding an index's entries for the records that are older than the index, a slice in each batch.
 *
 * The head says which indexes are built. One that this release declares and the head lacks is built
 * in two passes: entries that no record calls for are deleted, and then every record's is written.
 * Meanwhile the index follows changes as usual, and lists that need it are refused.
 *
 * A release that does not know an index cannot keep it up to date. So when it changes a record, it
 * takes that index out of the head, and a release that knows it builds it again. */
#ifndef LAPSE_ENGINE_INDEX_BUILD_H
#define LAPSE_ENGINE_INDEX_BUILD_H

#include "engine/batch.h"

static inline bool index_is_built(const struct head *head, const struct index *index)
{
    return head->indexes_built & index_bit(index);
}

/* An index that has still to be built, or NULL. */
const struct index *index_build_next(const struct head *head);

/* Do one slice of the work, if there is any. */
void index_build_step(struct batch *batch);

/* Call it before each commit. */
void index_build_drop_unknown(struct batch *batch);

#endif
