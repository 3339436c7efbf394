#include "core/sale.h"

#include "base/codec.h"
#include "core/kinds.h"
#include "core/queue.h"
#include "core/stock.h"

const char *const sale_state_names[SALE_STATE_COUNT + 1] = {"upcoming", "live", "paused", "ended"};

enum sale_state sale_state(const struct sale *sale)
{
    if (sale->ended) {
        return SALE_ENDED;
    }
    if (sale->paused) {
        return SALE_PAUSED;
    }
    return sale->started ? SALE_LIVE : SALE_UPCOMING;
}

struct sale_item *sale_item(const struct sale *sale, struct text sku)
{
    for (size_t i = 0; i < sale->items.count; i++) {
        if (text_equal(sale->items.at[i].sku, sku)) {
            return &sale->items.at[i];
        }
    }
    return NULL;
}

int64_t sale_limit_per_buyer(const struct sale *sale, const struct sale_item *item)
{
    return number_or(item->limit_per_buyer, sale->limit_per_buyer);
}

enum outcome sale_check_live(const struct sale *sale, struct verdict *verdict)
{
    static const enum outcome outcome_of_state[SALE_STATE_COUNT] = {
        [SALE_UPCOMING] = OUTCOME_SALE_NOT_STARTED,
        [SALE_LIVE] = OUTCOME_OK,
        [SALE_PAUSED] = OUTCOME_SALE_PAUSED,
        [SALE_ENDED] = OUTCOME_SALE_ENDED,
    };

    if (!sale->record.exists) {
        verdict->advice = "No sale has this id. Create it with PUT /v1/sales/{id}.";
        return OUTCOME_NOT_FOUND;
    }
    return outcome_of_state[sale_state(sale)];
}

struct text sale_slot_id(struct ledger *ledger, int64_t starts_at_ms, struct text sale_id)
{
    return key_of_texts(&ledger->arena, key_of_number(&ledger->arena, TEXT(""), starts_at_ms),
                        sale_id);
}

struct text sale_id_of_slot(struct text slot_id)
{
    return text_after(slot_id, MIN(slot_id.size, KEY_NUMBER_BYTES + 2));
}

void sale_gather(struct ledger *ledger, struct sale *sale)
{
    sale->display = ledger_get(ledger, RECORD_DISPLAY, sale->record.id);
    for (size_t i = 0; i < sale->items.count; i++) {
        ledger_get(ledger, RECORD_STOCK, sale->items.at[i].sku);
    }
}

static void finish(struct ledger *ledger, struct sale *sale)
{
    for (size_t i = 0; i < sale->items.count; i++) {
        struct sale_item *item = &sale->items.at[i];
        struct stock *stock = ledger_get(ledger, RECORD_STOCK, item->sku);
        stock_allot(ledger, stock, -item->available);
        stock->held_in_sales -= item->held;
        item->available = 0;
    }
    sale->ended = true;
    sale->ended_at_ms = ledger->now_ms;
    ledger_save(ledger, &sale->record);
    ledger_schedule(ledger, LANE_PRUNING, ledger->now_ms, &sale->record);
    ledger_emit(ledger, EVENT_SALE_ENDED, sale->topic, &sale->record);
    queue_stir_all(ledger, sale);
}

static bool is_due(const struct ledger *ledger, const struct sale *sale)
{
    return sale->record.exists && !sale->ended &&
           (sale->started ? sale->ends_at_ms : sale->starts_at_ms) <= ledger->now_ms;
}

void sale_keep_time(struct ledger *ledger, struct sale *sale)
{
    if (!sale->started && is_due(ledger, sale)) {
        sale->started = true;
        ledger_save(ledger, &sale->record);
        ledger_emit(ledger, EVENT_SALE_STARTED, sale->topic, &sale->record);
    }
    if (is_due(ledger, sale)) {
        finish(ledger, sale);
    }
}

static void catch_up(struct ledger *ledger, struct sale *sale)
{
    if (is_due(ledger, sale)) {
        sale_gather(ledger, sale);
    }
    if (ledger_loaded(ledger)) {
        sale_keep_time(ledger, sale);
        queue_resume(ledger, sale);
    }
}

struct sale *sale_open(struct ledger *ledger, struct text id)
{
    struct sale *sale = ledger_get(ledger, RECORD_SALE, id);

    catch_up(ledger, sale);
    return sale;
}

void sale_settle(struct ledger *ledger, struct record *record)
{
    struct sale *sale = (struct sale *)record;

    sale->display = ledger_get(ledger, RECORD_DISPLAY, record->id);
    catch_up(ledger, sale);
}

enum outcome sale_pause(struct ledger *ledger, struct text id, bool paused, struct verdict *verdict)
{
    struct sale *sale = record_open(ledger, RECORD_SALE, id);
    enum outcome outcome = record_found(ledger, &sale->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (sale->ended) {
        return OUTCOME_SALE_ENDED;
    }
    if (sale->paused != paused) {
        sale->paused = paused;
        ledger_save(ledger, &sale->record);
        queue_stir_all(ledger, sale);
    }
    return OUTCOME_OK;
}

enum outcome sale_end(struct ledger *ledger, struct text id, struct verdict *verdict)
{
    struct sale *sale = sale_open(ledger, id);
    sale_gather(ledger, sale);
    enum outcome outcome = record_found(ledger, &sale->record, verdict);

    if (outcome == OUTCOME_OK && !sale->ended) {
        finish(ledger, sale);
    }
    return outcome;
}

void sale_prune(struct ledger *ledger, struct record *record)
{
    const struct sale *sale = (struct sale *)record;

    if (ledger_ready(ledger) && sale->ended && sale->order_count == 0 &&
        ledger_is_past_retention(ledger, sale->ended_at_ms)) {
        struct text slot_id = sale_slot_id(ledger, sale->starts_at_ms, record->id);
        ledger_delete(ledger, ledger_slot(ledger, RECORD_SLOT, slot_id));
        ledger_delete(ledger, ledger_slot(ledger, RECORD_DISPLAY, record->id));
        ledger_delete(ledger, record);
    }
}

void sale_forget_order(struct ledger *ledger, struct sale *sale)
{
    sale->order_count--;
    ledger_save(ledger, &sale->record);
    sale_prune(ledger, &sale->record);
    if (sale->ended && sale->order_count == 0) {
        /* Its own deadline may have been used up, by a clock that was ahead of this one. */
        ledger_schedule(ledger, LANE_PRUNING, sale->ended_at_ms, &sale->record);
    }
}
