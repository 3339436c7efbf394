/* Stock and sales: every stored count equals what the orders add up to. */
#include <inttypes.h>

#include "audit.h"

/* What the orders have of one SKU, in one sale or outside any. */
struct sums {
    int64_t held, sold, queued;
    int64_t by_buyer[BUYERS];
    const struct tracked_order *first_in_line;
    int64_t most_wanted;
};

/* It is an error unless the adjustment is unknown, or past its retention. */
static void forget_adjustment(struct audit *audit, struct text id)
{
    for (size_t i = 0; i < audit->adjustments.count; i++) {
        if (text_equal(audit->adjustments.at[i]->id, id)) {
            audit_past_retention(audit, id, audit->adjustments.at[i]->at_ms);
            audit->adjustments.at[i] = audit->adjustments.at[--audit->adjustments.count];
        }
    }
}

void audit_adjustment_record(struct audit *audit, const struct record *record)
{
    struct text id = record->id;

    text_split(&id, '\0'); /* The SKU. */
    if (!record->exists) {
        forget_adjustment(audit, id);
    }
}

void audit_stock_event(struct audit *audit, const struct event *event)
{
    const struct stock *stock = (const struct stock *)event->subject;
    struct tracked_sku *latest = &audit->skus[sim_number(stock->record.id)];

    audit_outbox_adjustment(audit, stock->adjustment);
    if (stock->adjustment != NULL) {
        forget_adjustment(audit, stock->adjustment->id);
        *ARENA_PUSH(&audit->sim->arena, audit->adjustments) = stock->adjustment;
        latest->on_hand += stock->adjustment->delta;
    } else {
        latest->on_hand = stock->available + stock->held + stock->allotted; /* A recount. */
    }
}

void audit_stock_record(struct audit *audit, const struct record *record)
{
    audit->skus[sim_number(record->id)].stored = (const struct stock *)record;
}

void audit_sale_event(struct audit *audit, const struct event *event)
{
    const struct sale *sale = (const struct sale *)event->subject;
    struct tracked_sale *latest = &audit->sales[sim_number(sale->record.id)];

    if (event->type == EVENT_SALE_STARTED) {
        REQUIRE(sale->starts_at_ms <= event->at_ms, "P3: a sale starts early");
        latest->starts++;
    } else {
        latest->ends++;
    }
}

void audit_sale_record(struct audit *audit, const struct record *record)
{
    struct tracked_sale *latest = &audit->sales[sim_number(record->id)];
    const struct sale *old = latest->stored, *sale = (const struct sale *)record;

    if (old != NULL && old->ended && (!sale->ended || latest->ends > 0)) {
        audit_past_retention(audit, record->id, old->ended_at_ms);
        old = NULL;
    }
    latest->starts -= sale->started - (old != NULL && old->started);
    latest->ends -= sale->ended - (old != NULL && old->ended);
    latest->stored = record->exists ? sale : NULL;
}

static void add_order(struct sums *sums, const struct tracked_order *order, int sku)
{
    int64_t units = order->units[sku];

    if (tracked_order_holds(order)) {
        sums->held += units;
    } else if (order->state == ORDER_PAID) {
        sums->sold += units - order->restocked[sku];
    } else if (tracked_order_waits(order)) {
        sums->queued += units;
        sums->most_wanted = MAX(sums->most_wanted, units);
        if (sums->first_in_line == NULL || order->first_event < sums->first_in_line->first_event) {
            sums->first_in_line = order;
        }
    } else {
        return;
    }
    if (order->buyer != ABSENT) {
        sums->by_buyer[order->buyer] += units;
    }
}

/* Returns the units that the sale has set aside. */
static int64_t check_item(const struct audit *audit, const struct sale *sale, int sku,
                          const struct sums *sums)
{
    const struct sale_item *item = NULL;

    for (size_t i = 0; sale != NULL && i < sale->items.count; i++) {
        item = sale->items.at[i].sku.at[1] == '0' + sku ? &sale->items.at[i] : item;
    }
    if (item == NULL || sale->ended) {
        REQUIRE(sums->queued == 0, "P4: orders wait for k%d in a sale that has none", sku);
        return 0;
    }
    int64_t available = item->quantity - sums->held - sums->sold;
    REQUIRE(available >= 0, "P2: %.*s has oversold k%d", TEXT_ARGS(sale->record.id), sku);
    REQUIRE(item->available == available && item->held == sums->held && item->sold == sums->sold &&
                item->queue.units == sums->queued,
            "P2: %.*s miscounts k%d", TEXT_ARGS(sale->record.id), sku);
    REQUIRE(sums->first_in_line == NULL || sale->paused ||
                sums->first_in_line->units[sku] > available,
            "P4: the first in line for k%d is not given what is available", sku);
    REQUIRE(sums->most_wanted <= available + sums->held, "P4: an order waits for k%d in vain", sku);
    for (int buyer = 0; buyer < BUYERS; buyer++) {
        REQUIRE(sums->by_buyer[buyer] <= audit->sim->plan.limit_per_buyer,
                "P2: buyer %d is over the limit for k%d", buyer, sku);
    }
    return available;
}

static void check_sku(const struct audit *audit, int sku, const struct sums *by_sale)
{
    const struct tracked_sku *latest = &audit->skus[sku];
    const struct stock *stock = latest->stored ? latest->stored : &(struct stock){0};
    int64_t held = by_sale[SALES].held, allotted = 0;

    for (int sale = 0; sale < SALES; sale++) {
        held += by_sale[sale].held;
        allotted += check_item(audit, audit->sales[sale].stored, sku, &by_sale[sale]);
    }
    int64_t available = latest->on_hand - held - allotted;
    REQUIRE(available >= 0 && stock->available == available && stock->held == held &&
                stock->allotted == allotted && stock->sold == latest->sold,
            "P2: k%d has available/held/allotted/sold of %" PRId64 "/%" PRId64 "/%" PRId64
            "/%" PRId64 ", and should have %" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64,
            sku, stock->available, stock->held, stock->allotted, stock->sold, available, held,
            allotted, latest->sold);
}

void audit_stock_and_sales(struct audit *audit)
{
    struct sums sums[SKUS][SALES + 1] = {0}; /* The last is for orders in no sale. */

    for (const struct tracked_order *order = audit->orders; order < audit->orders + ORDERS_MAX;
         order++) {
        for (int sku = 0; order->exists && sku < SKUS; sku++) {
            if (order->units[sku] > 0) {
                add_order(&sums[sku][number_or(order->sale, SALES)], order, sku);
            }
        }
    }
    for (int sku = 0; sku < SKUS; sku++) {
        check_sku(audit, sku, sums[sku]);
    }
    for (const struct tracked_sale *latest = audit->sales; latest < audit->sales + SALES;
         latest++) {
        const struct sale *sale = latest->stored;
        REQUIRE(latest->starts == 0 && latest->ends == 0,
                "P6: a sale is not stored as its events tell");
        if (sale != NULL && !sale->ended) {
            audit->next_due_ms =
                MIN(audit->next_due_ms, sale->started ? sale->ends_at_ms : sale->starts_at_ms);
        }
    }
}
