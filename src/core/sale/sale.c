#include "core/sale/sale.h"

#include "base/codec.h"
#include "core/kinds.h"
#include "core/order/queue.h"
#include "core/stock/stock.h"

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

struct text sale_slot_id(struct txn *txn, int64_t starts_at_ms, struct text sale_id)
{
    return key_of_texts(&txn->arena, key_of_number(&txn->arena, TEXT(""), starts_at_ms), sale_id);
}

struct text sale_id_of_slot(struct text slot_id)
{
    return text_after(slot_id, MIN(slot_id.size, KEY_NUMBER_BYTES + 2));
}

void sale_gather(struct txn *txn, struct sale *sale)
{
    sale->details = txn_get(txn, RECORD_SALE_DETAILS, sale->record.id);
    for (size_t i = 0; i < sale->items.count; i++) {
        txn_get(txn, RECORD_STOCK, sale->items.at[i].sku);
    }
}

static void finish(struct txn *txn, struct sale *sale)
{
    for (size_t i = 0; i < sale->items.count; i++) {
        struct sale_item *item = &sale->items.at[i];
        struct stock *stock = txn_get(txn, RECORD_STOCK, item->sku);
        stock_allot(txn, stock, -item->available);
        stock->held_in_sales -= item->held;
        item->available = 0;
    }
    sale->ended = true;
    sale->ended_at_ms = txn->now_ms;
    txn_save(txn, &sale->record);
    txn_schedule(txn, LANE_PRUNING, txn->now_ms, &sale->record);
    txn_emit(txn, EVENT_SALE_ENDED, sale->topic, &sale->record);
    queue_notify_all(txn, sale);
}

static bool is_due(const struct txn *txn, const struct sale *sale)
{
    return sale->record.exists && !sale->ended &&
           (sale->started ? sale->ends_at_ms : sale->starts_at_ms) <= txn->now_ms;
}

void sale_keep_time(struct txn *txn, struct sale *sale)
{
    if (!sale->started && is_due(txn, sale)) {
        sale->started = true;
        txn_save(txn, &sale->record);
        txn_emit(txn, EVENT_SALE_STARTED, sale->topic, &sale->record);
    }
    if (is_due(txn, sale)) {
        finish(txn, sale);
    }
}

static void catch_up(struct txn *txn, struct sale *sale)
{
    if (is_due(txn, sale)) {
        sale_gather(txn, sale);
    }
    if (txn_loaded(txn)) {
        sale_keep_time(txn, sale);
        queue_resume(txn, sale);
    }
}

struct sale *sale_open(struct txn *txn, struct text id)
{
    struct sale *sale = txn_get(txn, RECORD_SALE, id);

    catch_up(txn, sale);
    return sale;
}

void sale_settle(struct txn *txn, struct record *record)
{
    struct sale *sale = (struct sale *)record;

    sale->details = txn_get(txn, RECORD_SALE_DETAILS, record->id);
    catch_up(txn, sale);
}

enum outcome sale_pause(struct txn *txn, struct text id, bool paused, struct verdict *verdict)
{
    struct sale *sale = record_open(txn, RECORD_SALE, id);
    enum outcome outcome = record_found(txn, &sale->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (sale->ended) {
        return OUTCOME_SALE_ENDED;
    }
    if (sale->paused != paused) {
        sale->paused = paused;
        txn_save(txn, &sale->record);
        queue_notify_all(txn, sale);
    }
    return OUTCOME_OK;
}

enum outcome sale_end(struct txn *txn, struct text id, struct verdict *verdict)
{
    struct sale *sale = sale_open(txn, id);
    sale_gather(txn, sale);
    enum outcome outcome = record_found(txn, &sale->record, verdict);

    if (outcome == OUTCOME_OK && !sale->ended) {
        finish(txn, sale);
    }
    return outcome;
}

void sale_prune(struct txn *txn, struct record *record)
{
    const struct sale *sale = (struct sale *)record;

    if (txn_ready(txn) && sale->ended && sale->order_count == 0 &&
        txn_is_past_retention(txn, sale->ended_at_ms)) {
        struct text slot_id = sale_slot_id(txn, sale->starts_at_ms, record->id);
        txn_delete(txn, txn_record(txn, RECORD_SLOT, slot_id));
        txn_delete(txn, txn_record(txn, RECORD_SALE_DETAILS, record->id));
        txn_delete(txn, record);
    }
}

void sale_forget_order(struct txn *txn, struct sale *sale)
{
    sale->order_count--;
    txn_save(txn, &sale->record);
    sale_prune(txn, &sale->record);
    if (sale->ended && sale->order_count == 0) {
        /* Its own deadline may have been used up, by a clock that was ahead of this one. */
        txn_schedule(txn, LANE_PRUNING, sale->ended_at_ms, &sale->record);
    }
}
