#include "core/errand.h"

#include "base/clock.h"
#include "base/codec.h"

#define BACKOFF_MS_MAX (5 * MINUTE_MS)

struct text agenda_id(struct ledger *ledger, struct text provider, enum errand_lane lane,
                      int64_t at_ms)
{
    char letter = (char)('a' + lane);

    return key_of_number(&ledger->arena,
                         key_of_texts(&ledger->arena, provider, (struct text){&letter, 1}), at_ms);
}

/* After the time come a NUL, the owner's kind as a letter, a NUL and its id. */
static struct record *entry_of(struct ledger *ledger, const struct record *owner,
                               const struct errand *errand)
{
    struct text time = agenda_id(ledger, errand->provider, errand->lane, errand->at_ms);
    struct text kind = owner->kind == RECORD_TRADE ? TEXT("t") : TEXT("r");

    return ledger_slot(
        ledger, RECORD_AGENDA_ENTRY,
        key_of_texts(&ledger->arena, key_of_texts(&ledger->arena, time, kind), owner->id));
}

struct deadline agenda_read(struct text provider, struct text id)
{
    size_t time_size = MIN(provider.size + 3 + KEY_NUMBER_BYTES, id.size);
    struct text owner = text_after(id, time_size);
    bool is_trade = text_take(&owner, TEXT("\0t\0"));

    if (!is_trade) {
        text_take(&owner, TEXT("\0r\0"));
    }
    return (struct deadline){key_number((struct text){id.at, time_size}),
                             is_trade ? RECORD_TRADE : RECORD_REFUND, owner};
}

void errand_clear(struct ledger *ledger, struct record *owner, struct errand *errand)
{
    if (errand->is_set) {
        ledger_delete(ledger, entry_of(ledger, owner, errand));
    }
    errand->is_set = false;
    ledger_save(ledger, owner);
}

void errand_set(struct ledger *ledger, struct record *owner, struct errand *errand,
                enum errand_kind kind, enum errand_lane lane, int64_t at_ms)
{
    errand_clear(ledger, owner, errand);
    errand->is_set = true;
    errand->kind = kind;
    errand->lane = lane;
    errand->at_ms = MAX(at_ms, ledger->now_ms); /* A clerk does not look behind its last look. */
    errand->serial++;
    ledger_save(ledger, entry_of(ledger, owner, errand));
    if (errand->at_ms <= ledger->now_ms + SECOND_MS) {
        ledger_stir(ledger, errand->provider); /* It looks a second ahead by itself. */
    }
}

int64_t errand_backoff(const struct ledger *ledger, struct errand *errand, int64_t first_ms)
{
    int64_t delay_ms = first_ms << MIN(errand->tries, 20);

    errand->tries++;
    return ledger->now_ms + MIN(delay_ms, MAX(first_ms, BACKOFF_MS_MAX));
}
