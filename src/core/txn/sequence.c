#include "core/txn/sequence.h"

#include "base/codec.h"
#include "base/invariant.h"

struct text sequence_page_id(struct txn *txn, struct text sequence, int64_t number)
{
    return key_of_number(&txn->arena, sequence, number / PAGE_ENTRIES);
}

struct page *sequence_page(struct txn *txn, struct text sequence, int64_t number)
{
    return txn_get(txn, RECORD_PAGE, sequence_page_id(txn, sequence, number));
}

struct page *sequence_last_page(struct txn *txn, struct text sequence, int64_t number)
{
    if (number % PAGE_ENTRIES == 0) {
        return txn_record(txn, RECORD_PAGE, sequence_page_id(txn, sequence, number));
    }
    return sequence_page(txn, sequence, number);
}

void sequence_add(struct txn *txn, struct page *page, int64_t number, struct text id)
{
    INVARIANT(page->record.loaded || number % PAGE_ENTRIES == 0);

    page->entries[number % PAGE_ENTRIES] = id;
    txn_save(txn, &page->record);
}

void sequence_remove(struct txn *txn, struct page *page, int64_t number)
{
    INVARIANT(page->record.loaded);

    page->entries[number % PAGE_ENTRIES] = TEXT_ABSENT;
    for (size_t i = 0; i < PAGE_ENTRIES; i++) {
        if (page->entries[i].at != NULL) {
            txn_save(txn, &page->record);
            return;
        }
    }
    txn_delete(txn, &page->record);
}
