#include "core/allowance.h"

#include "base/codec.h"
#include "base/invariant.h"
#include "core/kinds.h"
#include "core/limits.h"
#include "core/sale.h"

struct allowance *allowance_get(struct ledger *ledger, struct text buyer, struct text sale_id)
{
    return ledger_get(ledger, RECORD_ALLOWANCE, key_of_texts(&ledger->arena, buyer, sale_id));
}

static struct share *share_of(const struct allowance *allowance, struct text sku)
{
    for (size_t i = 0; i < allowance->shares.count; i++) {
        if (text_equal(allowance->shares.at[i].sku, sku)) {
            return &allowance->shares.at[i];
        }
    }
    return NULL;
}

static const struct line *line_over_limit(const struct order *order)
{
    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        const struct sale_item *item = sale_item(order->sale, line->sku);
        const struct share *share = share_of(order->allowance, line->sku);
        if (item != NULL &&
            line->quantity + (share ? share->units : 0) > sale_limit_per_buyer(order->sale, item)) {
            return line;
        }
    }
    return NULL;
}

/* A late payment opens no order, so only a draft can be one too many. */
static bool is_one_too_many(const struct order *order)
{
    return order->state == ORDER_DRAFT && order->allowance->open_orders.count > 0 &&
           (int64_t)order->allowance->open_orders.count >=
               number_or(order->sale->max_open_per_buyer, BUYER_OPEN_ORDERS_MAX);
}

void allowance_settle_others(struct ledger *ledger, const struct order *order)
{
    if (order->sale == NULL || !(line_over_limit(order) || is_one_too_many(order))) {
        return;
    }
    /* Backwards, because an order that lapses leaves the array. */
    for (size_t i = order->allowance->open_orders.count; i-- > 0;) {
        struct open_order *open = &order->allowance->open_orders.at[i];
        open->order = ledger_get(ledger, RECORD_ORDER, open->id);
        order_settle(ledger, &open->order->record);
    }
}

/* The order of the buyer's that has units of `sku`, preferring one that can still be paid. */
static struct text order_in_the_way(const struct allowance *allowance, struct text sku)
{
    for (size_t i = allowance->open_orders.count; i-- > 0;) {
        if (order_line(&allowance->open_orders.at[i].order->lines, sku) != NULL) {
            return allowance->open_orders.at[i].id;
        }
    }
    const struct share *share = share_of(allowance, sku);
    return share ? share->paid_order_id : TEXT_ABSENT;
}

enum outcome allowance_check(const struct order *order, struct verdict *verdict)
{
    const struct line *line = line_over_limit(order);

    if (line != NULL) {
        verdict->sku = line->sku;
        verdict->order = order_in_the_way(order->allowance, line->sku);
        return OUTCOME_LIMIT_REACHED;
    }
    if (is_one_too_many(order)) {
        verdict->order = order->allowance->open_orders.at[0].id;
        verdict->advice = "The buyer has as many unpaid orders as this sale allows. Pay or cancel "
                          "one first.";
        return OUTCOME_LIMIT_REACHED;
    }
    return OUTCOME_OK;
}

static void count_units(struct ledger *ledger, const struct order *order, int64_t sign, bool paid)
{
    struct allowance *allowance = order->allowance;

    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        struct share *share = share_of(allowance, line->sku);
        if (share == NULL) {
            share = ARENA_PUSH(&ledger->arena, allowance->shares);
            *share = (struct share){.sku = line->sku};
        }
        share->units += sign * line->quantity;
        share->paid_order_id = paid ? order->record.id : share->paid_order_id;
        INVARIANT(share->units >= 0);
        if (share->units == 0) {
            *share = allowance->shares.at[--allowance->shares.count];
        }
    }
}

static void remove_open_order(struct allowance *allowance, struct text id)
{
    size_t kept = 0;

    for (size_t i = 0; i < allowance->open_orders.count; i++) {
        if (!text_equal(allowance->open_orders.at[i].id, id)) {
            allowance->open_orders.at[kept++] = allowance->open_orders.at[i];
        }
    }
    allowance->open_orders.count = kept;
}

static bool counts(enum order_state state)
{
    return order_state_is_open(state) || state == ORDER_PAID;
}

void allowance_follow(struct ledger *ledger, const struct order *order, enum order_state state)
{
    struct allowance *allowance = order->allowance;
    bool was_open = order_state_is_open(order->state), is_open = order_state_is_open(state);

    if (was_open == is_open && counts(order->state) == counts(state)) {
        return;
    }
    count_units(ledger, order, counts(state) - counts(order->state), state == ORDER_PAID);
    if (is_open) {
        *ARENA_PUSH(&ledger->arena, allowance->open_orders) =
            (struct open_order){.id = order->record.id};
    } else {
        remove_open_order(allowance, order->record.id);
    }
    if (allowance->shares.count > 0) {
        ledger_save(ledger, &allowance->record);
    } else {
        ledger_delete(ledger, &allowance->record);
    }
}
