/* A sequence index is a list of ids numbered 0, 1, 2..., from which any entry can be removed.
 * Orders, tasks and refunds each have one, in order of creation, and so does each sale item's
 * queue. It is stored in pages, so that many entries cost one write.
 *
 * Invariants:
 * - Entries are added only at the end, and never overwritten. The owner keeps the next number.
 * - A stored page has at least one entry: removing its last entry deletes it. */
#ifndef LAPSE_CORE_TXN_SEQUENCE_H
#define LAPSE_CORE_TXN_SEQUENCE_H

#include "core/txn/txn.h"

#define PAGE_ENTRIES 64

#define SEQUENCE_ORDERS  TEXT("o")
#define SEQUENCE_TASKS   TEXT("t")
#define SEQUENCE_REFUNDS TEXT("r")

struct page {
    struct record record;
    text_vector entries; /* See page_entry(). */
};

extern const struct kind page_kind;

/* Absent if it has been removed, or not added yet. */
static inline struct text page_entry(const struct page *page, int64_t number)
{
    size_t at = (size_t)(number % PAGE_ENTRIES);

    return at < page->entries.count ? page->entries.at[at] : TEXT_ABSENT;
}

/* The id of the page that holds entry `number`, in the txn's arena. */
struct text sequence_page_id(struct txn *txn, struct text sequence, int64_t number);

/* Ask for the page that holds entry `number`. */
struct page *sequence_page(struct txn *txn, struct text sequence, int64_t number);

/* The same for an entry that is about to be added at the end. A new page needs no loading. */
struct page *sequence_last_page(struct txn *txn, struct text sequence, int64_t number);

/* `page` comes from sequence_last_page() for the same number. */
void sequence_add(struct txn *txn, struct page *page, int64_t number, struct text id);

/* `page` comes from sequence_page() for the same number, and is loaded. */
void sequence_remove(struct txn *txn, struct page *page, int64_t number);

#endif
