#include "core/txn/sequence.h"

#include "base/codec.h"
#include "base/invariant.h"

static const struct field page_fields[] = {
    STORED(struct page, 2, entries, IDS, .max = PAGE_ENTRIES),
};

static const struct shape page_shape = {RECORD_SHAPE(struct page, page_fields)};

const struct kind page_kind = {'p', "page", .shape = &page_shape};

static void set_entry(struct txn *txn, struct page *page, int64_t number, struct text id)
{
    INVARIANT(number >= 0);

    size_t at = (size_t)(number % PAGE_ENTRIES);

    while (page->entries.count <= at) {
        *ARENA_PUSH(&txn->arena, page->entries) = TEXT_ABSENT;
    }
    page->entries.at[at] = id;
}

struct text sequence_page_id(struct txn *txn, struct text sequence, int64_t number)
{
    return key_of_number(&txn->arena, sequence, number / PAGE_ENTRIES);
}

struct page *sequence_page(struct txn *txn, struct text sequence, int64_t number)
{
    return txn_get(txn, &page_kind, sequence_page_id(txn, sequence, number));
}

struct page *sequence_last_page(struct txn *txn, struct text sequence, int64_t number)
{
    if (number % PAGE_ENTRIES == 0) {
        return txn_record(txn, &page_kind, sequence_page_id(txn, sequence, number));
    }
    return sequence_page(txn, sequence, number);
}

void sequence_add(struct txn *txn, struct page *page, int64_t number, struct text id)
{
    INVARIANT(page->record.loaded || number % PAGE_ENTRIES == 0);
    INVARIANT(id.at != NULL && page_entry(page, number).at == NULL);

    set_entry(txn, page, number, id);
    txn_save(txn, &page->record);
}

void sequence_remove(struct txn *txn, struct page *page, int64_t number)
{
    INVARIANT(page->record.loaded);

    set_entry(txn, page, number, TEXT_ABSENT);
    for (size_t i = 0; i < page->entries.count; i++) {
        if (page->entries.at[i].at != NULL) {
            txn_save(txn, &page->record);
            return;
        }
    }
    txn_delete(txn, &page->record);
}
