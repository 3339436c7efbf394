/* A roll is a list of ids numbered 0, 1, 2..., from which any entry can be struck. Orders, tasks
 * and refunds each have one in order of creation, and so does each queue. It is stored in pages, so
 * that many entries cost one write; a page goes with its last entry. */
#ifndef LAPSE_CORE_ROLL_H
#define LAPSE_CORE_ROLL_H

#include "core/ledger.h"

#define PAGE_ENTRIES 64

#define ROLL_ORDERS  TEXT("o")
#define ROLL_TASKS   TEXT("t")
#define ROLL_REFUNDS TEXT("r")

struct page {
    struct record record;
    struct text entries[PAGE_ENTRIES]; /* Absent where struck, or not reached yet. */
};

struct text roll_page_id(struct ledger *ledger, struct text roll, int64_t number);

/* Ask for the page that holds entry `number`. */
struct page *roll_page(struct ledger *ledger, struct text roll, int64_t number);

/* The same for an entry that is about to be added at the end. A new page needs no loading. */
struct page *roll_last_page(struct ledger *ledger, struct text roll, int64_t number);

void roll_enter(struct ledger *ledger, struct page *page, int64_t number, struct text id);
void roll_strike(struct ledger *ledger, struct page *page, int64_t number);

#endif
