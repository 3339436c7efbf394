#include "core/roll.h"

#include "base/codec.h"
#include "base/invariant.h"

struct text roll_page_id(struct ledger *ledger, struct text roll, int64_t number)
{
    return key_of_number(&ledger->arena, roll, number / PAGE_ENTRIES);
}

struct page *roll_page(struct ledger *ledger, struct text roll, int64_t number)
{
    return ledger_get(ledger, RECORD_PAGE, roll_page_id(ledger, roll, number));
}

struct page *roll_last_page(struct ledger *ledger, struct text roll, int64_t number)
{
    if (number % PAGE_ENTRIES == 0) {
        return ledger_slot(ledger, RECORD_PAGE, roll_page_id(ledger, roll, number));
    }
    return roll_page(ledger, roll, number);
}

void roll_enter(struct ledger *ledger, struct page *page, int64_t number, struct text id)
{
    INVARIANT(page->record.loaded || number % PAGE_ENTRIES == 0);

    page->entries[number % PAGE_ENTRIES] = id;
    ledger_save(ledger, &page->record);
}

void roll_strike(struct ledger *ledger, struct page *page, int64_t number)
{
    INVARIANT(page->record.loaded);

    page->entries[number % PAGE_ENTRIES] = TEXT_ABSENT;
    for (size_t i = 0; i < PAGE_ENTRIES; i++) {
        if (page->entries[i].at != NULL) {
            ledger_save(ledger, &page->record);
            return;
        }
    }
    ledger_delete(ledger, &page->record);
}
