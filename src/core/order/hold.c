#include "core/order/hold.h"

#include "base/invariant.h"
#include "core/order/queue.h"
#include "core/sale/sale.h"
#include "core/stock/stock.h"

static enum outcome check_line(const struct order *order, const struct line *line)
{
    if (order->sale == NULL) {
        return stock_can_give(line->stock, line->quantity);
    }
    const struct sale_item *item = sale_item(order->sale, line->sku);
    if (item == NULL) {
        return OUTCOME_UNKNOWN_SKU;
    }
    enum outcome outcome = stock_supply(line->quantity, item->available, item->held);
    return outcome == OUTCOME_OK && item->queue.orders > 0 ? OUTCOME_ALL_HELD : outcome;
}

enum outcome hold_check(const struct order *order, struct verdict *verdict)
{
    enum outcome worst = OUTCOME_OK;

    for (size_t i = 0; i < order->lines.count && worst != OUTCOME_UNKNOWN_SKU; i++) {
        enum outcome outcome = check_line(order, &order->lines.at[i]);
        if (outcome != OUTCOME_OK && outcome != worst &&
            (worst == OUTCOME_OK || outcome != OUTCOME_ALL_HELD)) {
            worst = outcome;
            verdict->sku = order->lines.at[i].sku;
        }
    }
    if (worst == OUTCOME_UNKNOWN_SKU && order->sale != NULL) {
        verdict->advice = "This SKU is not among the sale's items.";
    }
    return worst;
}

/* The one place where an order changes counts. Each argument is a change to that count; `free` is
 * the sale's units while the sale lasts, and the SKU's otherwise. */
static void shift(struct txn *txn, const struct order *order, const struct line *line, int64_t free,
                  int64_t held, int64_t sold)
{
    struct stock *stock = line->stock;
    struct sale_item *item = order->sale ? sale_item(order->sale, line->sku) : NULL;

    if (item != NULL && !order->sale->ended) {
        item->available += free;
        stock->allotted += free;
        stock->held_in_sales += held;
    } else {
        stock->available += free;
    }
    stock->held += held;
    stock->sold += MIN(MAX(sold, 0), INT64_MAX - stock->sold);
    INVARIANT(stock->record.exists && stock->available >= 0 && stock->allotted >= 0);
    INVARIANT(stock->held >= stock->held_in_sales && stock->held_in_sales >= 0);
    txn_save(txn, &stock->record);

    if (item != NULL) {
        item->held += held;
        item->sold += sold;
        INVARIANT(item->available >= 0 && item->held >= 0 && item->sold >= 0);
        txn_save(txn, &order->sale->record);
        sale_notify_queue(txn, order->sale, item);
    }
}

/* Each argument is -1, 0 or +1, for the whole of every line. */
static void shift_all(struct txn *txn, const struct order *order, int free, int held, int sold)
{
    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        shift(txn, order, line, free * line->quantity, held * line->quantity,
              sold * line->quantity);
    }
}

void hold_take(struct txn *txn, struct order *order)
{
    shift_all(txn, order, -1, +1, 0);
}

void hold_release(struct txn *txn, struct order *order)
{
    shift_all(txn, order, +1, -1, 0);
}

void hold_sell(struct txn *txn, struct order *order)
{
    shift_all(txn, order, 0, -1, +1);
}

void hold_restock(struct txn *txn, struct order *order, struct line *line, int64_t quantity)
{
    line->restocked += quantity;
    INVARIANT(line->restocked <= line->quantity);
    shift(txn, order, line, quantity, 0, -quantity);
}
