#include "engine/index_build.h"

#include "core/node.h"

#define SLICE_ROWS_MAX  256
#define SLICE_BYTES_MAX (256 * KIB)

const struct index *index_build_next(const struct head *head)
{
    /* Every batch asks, and usually all are built. */
    const struct index *index =
        kinds_index_bits() & ~head->indexes_built ? kinds_next_index(NULL) : NULL;

    while (index != NULL && index_is_built(head, index)) {
        index = kinds_next_index(index);
    }
    return index;
}

/* The next records of a pass. Afterwards, `reached` is absent if they are its last. */
static record_vector next_slice(struct batch *batch, const struct kind *kind,
                                struct index_progress *progress)
{
    struct text from = progress->reached.at
                           ? key_of_texts(&batch->txn.arena, progress->reached, TEXT(""))
                           : TEXT("");
    struct batch_scan scan =
        batch_scan(batch, kind,
                   (struct store_range){from, TEXT_ABSENT, false, SLICE_ROWS_MAX, SLICE_BYTES_MAX});

    progress->reached = scan.reached;
    return scan.records;
}

static struct record *load_owner(struct batch *batch, const struct index *index,
                                 const struct record *entry)
{
    struct record *owner =
        txn_record(&batch->txn, index->owner, index_owner_id((const struct index_entry *)entry));

    return batch_apply(batch, NULL, owner) ? owner : NULL;
}

static void sweep(struct batch *batch, const struct index *index, record_vector entries)
{
    struct arena *arena = &batch->txn.arena;

    while (entries.count > 0 && batch_prefetch(batch)) {
        for (size_t i = 0; i < entries.count; i++) {
            load_owner(batch, index, entries.at[i]);
        }
    }
    for (size_t i = 0; i < entries.count; i++) {
        struct record *entry = entries.at[i];
        if (kind_of_key(format_key(arena, entry->kind, entry->id)) != entry->kind) {
            continue; /* It only shares the letter. */
        }
        const struct record *owner = load_owner(batch, index, entry);
        if (owner != NULL && !index_entry_is_due(entry, owner, arena)) {
            txn_delete(&batch->txn, entry);
        }
    }
}

/* Returns whether the index is now built. */
static bool advance(struct batch *batch, const struct index *index, struct index_progress *progress)
{
    if (!progress->is_swept) {
        sweep(batch, index, next_slice(batch, &index->entries, progress));
        progress->is_swept = progress->reached.at == NULL;
    }
    if (!progress->is_swept) {
        return false;
    }
    record_vector owners = next_slice(batch, index->owner, progress);
    index_update(&batch->txn);
    for (size_t i = 0; i < owners.count; i++) {
        index_add(&batch->txn, index, owners.at[i]);
    }
    return progress->reached.at == NULL;
}

void index_build_step(struct batch *batch)
{
    struct head *head = &batch->head;
    const struct index *index = index_build_next(head);

    if (index == NULL) {
        return;
    }
    struct index_progress *progress =
        txn_record(&batch->txn, &index_progress_kind, (struct text){&index->entries.letter, 1});
    bool has_begun = head->indexes_building & index_bit(index);
    if (has_begun && !batch_apply(batch, NULL, &progress->record)) {
        return;
    }
    if (advance(batch, index, progress)) {
        txn_delete(&batch->txn, &progress->record);
        head->indexes_building &= ~index_bit(index);
        head->indexes_built |= index_bit(index);
    } else {
        txn_save(&batch->txn, &progress->record);
        head->indexes_building |= index_bit(index);
    }
}

void index_build_drop_unknown(struct batch *batch)
{
    struct head *head = &batch->head;
    int64_t known = kinds_index_bits();

    for (size_t i = 0;
         (head->indexes_built | head->indexes_building) & ~known && i < batch->txn.changed.count;
         i++) {
        if (batch->txn.changed.at[i]->kind != &node_kind) { /* An idle node only checks in. */
            head->indexes_built &= known;
            head->indexes_building &= known;
        }
    }
}
