#include "core/stock/stock.h"

#include "base/codec.h"
#include "base/invariant.h"

enum outcome stock_supply(int64_t quantity, int64_t available, int64_t held)
{
    if (quantity > available + held) {
        return OUTCOME_SOLD_OUT;
    }
    if (quantity > available) {
        return OUTCOME_ALL_HELD; /* Worth asking again: a hold may lapse. */
    }
    return OUTCOME_OK;
}

enum outcome stock_can_give(const struct stock *stock, int64_t quantity)
{
    INVARIANT(stock->record.loaded);

    if (!stock->record.exists) {
        return OUTCOME_UNKNOWN_SKU;
    }
    return stock_supply(quantity, stock->available, stock->held - stock->held_in_sales);
}

void stock_save(struct txn *txn, struct stock *stock)
{
    INVARIANT(stock->available >= 0 && stock->allotted >= 0 && stock->sold >= 0);
    INVARIANT(stock->held_in_sales >= 0 && stock->held_in_sales <= stock->held);

    txn_save(txn, &stock->record);
}

void stock_allot(struct txn *txn, struct stock *stock, int64_t quantity)
{
    INVARIANT(stock->record.exists);

    stock->available -= quantity;
    stock->allotted += quantity;
    stock_save(txn, stock);
}

static enum outcome refuse(enum outcome outcome, const struct stock *stock, struct verdict *verdict)
{
    verdict->sku = stock->record.id;
    verdict->stock = stock;
    return outcome;
}

static void apply_edit(struct txn *txn, struct stock *stock, int64_t delta,
                       struct adjustment *adjustment)
{
    stock->available += delta;
    stock->adjustment = adjustment;
    stock_save(txn, stock);
    txn_emit(txn, EVENT_STOCK_CHANGED, TEXT_ABSENT, &stock->record);
    stock->adjustment = NULL;
}

static enum outcome check_put(const struct stock_put *put, const struct stock *stock,
                              struct verdict *verdict)
{
    if (put->expected_on_hand != ABSENT && put->as_of_sold != ABSENT) {
        return verdict_invalid(verdict, "as_of_sold", "cannot be sent with expected_on_hand");
    }
    if (put->on_hand == ABSENT && (!stock->record.exists || put->as_of_sold != ABSENT)) {
        return verdict_invalid(verdict, "on_hand",
                               "is required for a new SKU, and with as_of_sold");
    }
    if (put->as_of_sold > stock->sold) {
        return verdict_invalid(verdict, "as_of_sold",
                               "is more than has been sold: send the `sold` read with the count");
    }
    if (put->expected_on_hand != ABSENT && put->expected_on_hand != stock_on_hand(stock)) {
        return refuse(OUTCOME_STOCK_CHANGED, stock, verdict);
    }
    return OUTCOME_OK;
}

enum outcome stock_put(struct txn *txn, const struct stock_put *put, struct verdict *verdict)
{
    struct stock *stock = txn_get(txn, &stock_kind, put->sku);
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    if (!stock->record.exists && !id_is_addressable(put->sku)) {
        return verdict_unaddressable(verdict, "sku");
    }
    enum outcome outcome = check_put(put, stock, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }

    /* Units that were sold after the caller counted are still in its count, so subtract them. */
    int64_t sold_since = stock->sold - number_or(put->as_of_sold, stock->sold);
    int64_t delta = put->on_hand == ABSENT ? 0 : put->on_hand - sold_since - stock_on_hand(stock);
    if (stock->available + delta < 0) {
        return refuse(OUTCOME_BELOW_HELD, stock, verdict);
    }

    bool created = !stock->record.exists;
    int64_t price = number_or(put->price, created ? ABSENT : stock->price);
    struct text name = text_or(put->name, stock->name);
    if (created || delta != 0 || price != stock->price || !text_equal(name, stock->name)) {
        stock->price = price;
        stock->name = name;
        apply_edit(txn, stock, delta, NULL);
    }
    verdict->record = &stock->record;
    return created ? OUTCOME_CREATED : OUTCOME_OK;
}

enum outcome stock_adjust(struct txn *txn, const struct stock_adjust *adjust,
                          struct verdict *verdict)
{
    if (adjust->delta == 0) {
        return verdict_invalid(verdict, "delta", "must not be zero");
    }
    struct stock *stock = txn_get(txn, &stock_kind, adjust->sku);
    struct adjustment *adjustment =
        txn_get(txn, &adjustment_kind, key_of_texts(&txn->arena, adjust->sku, adjust->id));
    enum outcome outcome = record_found(txn, &stock->record, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (adjustment->record.exists) {
        bool same =
            adjustment->delta == adjust->delta && text_equal(adjustment->reason, adjust->reason);
        return same ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (stock->available + adjust->delta < 0) {
        return refuse(OUTCOME_BELOW_HELD, stock, verdict);
    }
    if (adjust->delta > 0 && stock_on_hand(stock) + adjust->delta > QUANTITY_MAX) {
        return verdict_invalid(verdict, "delta", "would take on_hand past 1000000000000");
    }

    *adjustment = (struct adjustment){adjustment->record, adjust->id, adjust->reason, adjust->delta,
                                      txn->now_ms};
    txn_save(txn, &adjustment->record);
    txn_schedule(txn, LANE_PRUNING, txn->now_ms, &adjustment->record);
    apply_edit(txn, stock, adjust->delta, adjustment);
    return OUTCOME_OK;
}

static void prune_adjustment(struct txn *txn, struct record *record)
{
    const struct adjustment *adjustment = (struct adjustment *)record;

    if (txn_ready(txn) && record->exists && txn_is_past_retention(txn, adjustment->at_ms)) {
        txn_delete(txn, record);
    }
}

static int64_t on_hand(const struct scope *scope)
{
    return stock_on_hand(scope->object);
}

/* clang-format off */
static const struct field adjustment_fields[] = {
    FIELD(struct adjustment, 2, id, "id", ID, SHOWN, "The id that the caller gave it."),
    FIELD(struct adjustment, 4, delta, "delta", INTEGER, SHOWN, "The units added, or if negative removed.", .min = -QUANTITY_MAX, .max = QUANTITY_MAX),
    FIELD(struct adjustment, 3, reason, "reason", TEXT, SHOWN | NULLABLE, "Why it was made.", .max = NOTE_BYTES_MAX),
    STORED(struct adjustment, 5, at_ms, TIME),
};

static const struct shape adjustment_shape = {RECORD_SHAPE(struct adjustment, adjustment_fields), .name = "Adjustment"};

static const struct field stock_fields[] = {
    FIELD(struct stock, 1, record.id, "sku", ID, SHOWN | SNAPSHOT, "The shop's code for it."),
    FIELD(struct stock, 2, name, "name", TEXT, SHOWN | NULLABLE, "Its name.", .max = NOTE_BYTES_MAX),
    FIELD(struct stock, 3, price, "price", MONEY, SHOWN | NULLABLE, "The price of one unit."),
    DERIVED("on_hand", INTEGER, 0, "available + held + allotted.", .number = on_hand),
    FIELD(struct stock, 4, available, "available", INTEGER, SHOWN, "Free for an order outside a sale."),
    FIELD(struct stock, 5, held, "held", INTEGER, SHOWN, "Held by unpaid orders."),
    FIELD(struct stock, 6, allotted, "allotted", INTEGER, SHOWN, "Set aside by sales, and held by nobody."),
    STORED(struct stock, 7, held_in_sales, INTEGER),
    FIELD(struct stock, 8, sold, "sold", INTEGER, SHOWN, "Paid for, ever. It never falls."),
    STORED(struct stock, 9, adjustment, POINTER, .flags = SNAPSHOT | NULLABLE, .shape = &adjustment_shape),
};

static const struct field change_fields[] = {
    FIELD(struct stock, 0, adjustment, "adjustment", POINTER, SHOWN | SPARSE, "The adjustment that caused it, if one did.", .shape = &adjustment_shape),
};

static const char stock_example[] = JSON_TEXT(
    {"sku": "tea", "name": "Longjing, 100 g", "price": 1200, "on_hand": 10, "available": 8, "held": 2});
/* clang-format on */

static const struct shape stock_shape = {RECORD_SHAPE(struct stock, stock_fields), .name = "Stock",
                                         .doc = "The units of one SKU.", .example = stock_example};

static const struct shape change_shape = {
    SHAPE(struct stock, change_fields), .base = &stock_shape, .name = "StockChange",
    .doc = "The stock after an edit, with the adjustment if one caused it."};

const struct kind stock_kind = {'k', "stock", &stock_shape, .event_shape = &change_shape};
const struct kind adjustment_kind = {'a', "adjustment", &adjustment_shape,
                                     .prune = prune_adjustment};
