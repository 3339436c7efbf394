#include "core/stock/stock.h"

#include "base/codec.h"
#include "base/invariant.h"

static int64_t units_counted(const struct stock *stock)
{
    return stock->available + stock->held + stock->allotted;
}

int64_t stock_on_hand(const struct stock *stock)
{
    return stock->is_untracked ? ABSENT : units_counted(stock);
}

int64_t stock_available(const struct stock *stock)
{
    return stock->is_untracked ? ABSENT : stock->available;
}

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

    if (!stock_is_listed(stock)) {
        return OUTCOME_UNKNOWN_SKU;
    }
    /* Untracked goods are bounded only so that their counts cannot overflow. */
    int64_t available = stock->is_untracked ? AMOUNT_MAX - units_counted(stock) : stock->available;
    return stock_supply(quantity, available, stock->held - stock->held_in_sales);
}

void stock_add_available(struct stock *stock, int64_t quantity)
{
    stock->available += stock->is_untracked || stock->is_retired ? 0 : quantity;
}

void stock_save(struct txn *txn, struct stock *stock)
{
    INVARIANT(stock->available >= 0 && stock->allotted >= 0 && stock->sold >= 0);
    INVARIANT(stock->held_in_sales >= 0 && stock->held_in_sales <= stock->held);
    INVARIANT(!stock->is_untracked || stock->available == 0);
    INVARIANT(!stock->is_retired || units_counted(stock) == 0);

    txn_save(txn, &stock->record);
}

void stock_allot(struct txn *txn, struct stock *stock, int64_t quantity)
{
    INVARIANT(stock->record.exists);

    stock_add_available(stock, -quantity);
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

static bool will_be_tracked(const struct stock_put *put, const struct stock *stock)
{
    return number_or(put->tracked, !stock->is_untracked || stock->is_retired);
}

static enum outcome check_count(const struct stock_put *put, const struct stock *stock,
                                struct verdict *verdict)
{
    bool has_count = stock_is_listed(stock) && !stock->is_untracked;

    if (put->expected_on_hand != ABSENT && put->as_of_sold != ABSENT) {
        return verdict_invalid(verdict, "as_of_sold", "cannot be sent with expected_on_hand");
    }
    if (put->on_hand != ABSENT && !will_be_tracked(put, stock)) {
        return verdict_invalid(verdict, "on_hand",
                               "cannot be set for goods without a count: send `tracked: true`");
    }
    if (put->on_hand == ABSENT &&
        ((!has_count && will_be_tracked(put, stock)) || put->as_of_sold != ABSENT)) {
        return verdict_invalid(verdict, "on_hand",
                               "is required for a new SKU, to start tracking one, and with "
                               "as_of_sold");
    }
    if (put->as_of_sold > stock->sold) {
        return verdict_invalid(verdict, "as_of_sold",
                               "is more than has been sold: send the `sold` read with the count");
    }
    int64_t on_hand = stock_is_listed(stock) ? stock_on_hand(stock) : 0;
    if (number_or(put->expected_on_hand, on_hand) != on_hand) {
        return refuse(OUTCOME_STOCK_CHANGED, stock, verdict);
    }
    return OUTCOME_OK;
}

/* A price of 26,800 fen must not become 26,800 yen. */
static bool relabels_price(const struct stock_put *put, const struct stock *stock)
{
    return stock_is_listed(stock) && stock->price != ABSENT && put->price == ABSENT &&
           stock->currency.at != NULL &&
           !text_equal(text_or(put->currency, stock->currency), stock->currency);
}

/* What a put adds to `available`. */
static int64_t delta_of(const struct stock_put *put, const struct stock *stock)
{
    if (put->on_hand == ABSENT) {
        return will_be_tracked(put, stock) ? 0 : -stock->available;
    }
    /* Units that were sold after the caller counted are still in its count, so subtract them. */
    int64_t sold_since = stock->sold - number_or(put->as_of_sold, stock->sold);
    return put->on_hand - sold_since - units_counted(stock);
}

/* Set all but the count. Returns whether anything changed. */
static bool describe(struct stock *stock, const struct stock_put *put)
{
    const struct stock before = stock_is_listed(stock) ? *stock : (struct stock){.price = ABSENT};

    stock->is_untracked = !will_be_tracked(put, stock);
    stock->is_retired = false;
    stock->name = text_or(put->name, before.name);
    stock->price = number_or(put->price, before.price);
    stock->currency = text_or(put->currency, before.currency);
    return stock->is_untracked != before.is_untracked || stock->price != before.price ||
           !text_equal(stock->name, before.name) || !text_equal(stock->currency, before.currency);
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
    enum outcome outcome = check_count(put, stock, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (relabels_price(put, stock)) {
        return verdict_invalid(verdict, "price", "is required with a change of currency");
    }
    int64_t delta = delta_of(put, stock);
    if (stock->available + delta < 0) {
        return refuse(OUTCOME_BELOW_HELD, stock, verdict);
    }

    bool created = !stock_is_listed(stock);
    if (describe(stock, put) || created || delta != 0) {
        apply_edit(txn, stock, delta, NULL);
    }
    verdict->record = &stock->record;
    return created ? OUTCOME_CREATED : OUTCOME_OK;
}

enum outcome stock_read(struct txn *txn, struct text sku, struct verdict *verdict)
{
    const struct stock *stock = txn_get(txn, &stock_kind, sku);
    enum outcome outcome = record_found(txn, &stock->record, verdict);

    return outcome == OUTCOME_OK && stock->is_retired ? OUTCOME_NOT_FOUND : outcome;
}

enum outcome stock_retire(struct txn *txn, struct text sku, struct verdict *verdict)
{
    struct stock *stock = txn_get(txn, &stock_kind, sku);
    enum outcome outcome = record_found(txn, &stock->record, verdict);

    if (outcome != OUTCOME_OK || stock->is_retired) {
        return outcome;
    }
    if (stock->held > 0 || stock->allotted > 0) {
        return refuse(OUTCOME_IN_USE, stock, verdict);
    }
    stock->is_retired = true;
    apply_edit(txn, stock, -stock->available, NULL);
    return OUTCOME_OK;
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
    enum outcome outcome = stock_read(txn, adjust->sku, verdict);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (adjustment->record.exists) {
        bool same =
            adjustment->delta == adjust->delta && text_equal(adjustment->reason, adjust->reason);
        return same ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (stock->is_untracked) {
        return verdict_invalid(verdict, "delta", "cannot be added to goods without a count");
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

static int64_t available(const struct scope *scope)
{
    return stock_available(scope->object);
}

static int64_t tracked(const struct scope *scope)
{
    return !((const struct stock *)scope->object)->is_untracked;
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
    FIELD(struct stock, 10, currency, "currency", CURRENCY, SHOWN | NULLABLE, "Of its price, and so of its orders. Null if the price takes each order's."),
    DERIVED("tracked", BOOLEAN, 0, "False for goods without a count, which never sell out.", .number = tracked),
    STORED(struct stock, 11, is_untracked, BOOLEAN),
    STORED(struct stock, 12, is_retired, BOOLEAN),
    DERIVED("on_hand", INTEGER, NULLABLE, "available + held + allotted. Null if it is not tracked.", .number = on_hand),
    DERIVED("available", INTEGER, NULLABLE, "Free for an order outside a sale. Null if it is not tracked.", .number = available),
    STORED(struct stock, 4, available, INTEGER),
    FIELD(struct stock, 5, held, "held", INTEGER, SHOWN, "Held by unpaid orders."),
    FIELD(struct stock, 6, allotted, "allotted", INTEGER, SHOWN, "Set aside by sales, and held by nobody."),
    STORED(struct stock, 7, held_in_sales, INTEGER),
    FIELD(struct stock, 8, sold, "sold", INTEGER, SHOWN, "Paid for, ever. It never falls."),
    STORED(struct stock, 9, adjustment, POINTER, .flags = SNAPSHOT | NULLABLE, .shape = &adjustment_shape),
};

static const struct field change_fields[] = {
    FIELD(struct stock, 0, adjustment, "adjustment", POINTER, SHOWN | SPARSE, "The adjustment that caused it, if one did.", .shape = &adjustment_shape),
    OUTPUT(struct stock, is_retired, "deleted", BOOLEAN, 0, "Whether the change was to delete the SKU."),
};

static const char stock_example[] = JSON_TEXT(
    {"sku": "tea", "name": "Longjing, 100 g", "price": 1200, "currency": "CNY", "tracked": true, "on_hand": 10, "available": 8, "held": 2});
/* clang-format on */

static const struct shape stock_shape = {RECORD_SHAPE(struct stock, stock_fields), .name = "Stock",
                                         .doc = "The units of one SKU.", .example = stock_example};

static const struct shape change_shape = {
    SHAPE(struct stock, change_fields), .base = &stock_shape, .name = "StockChange",
    .doc = "The stock after an edit, with the adjustment if one caused it."};

const struct kind stock_kind = {'k', "stock", &stock_shape, .event_shape = &change_shape};
const struct kind adjustment_kind = {'a', "adjustment", &adjustment_shape,
                                     .prune = prune_adjustment};
