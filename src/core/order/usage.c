#include "core/order/usage.h"

#include "base/codec.h"
#include "base/invariant.h"
#include "core/order/lifecycle.h"
#include "core/sale/sale.h"
#include "core/txn/limits.h"

static const struct field share_fields[] = {
    STORED(struct sku_usage, 1, sku, ID),
    STORED(struct sku_usage, 2, units, INTEGER),
    STORED(struct sku_usage, 3, paid_order_id, ID),
};

static const struct shape share_shape = {STORED_SHAPE(struct sku_usage, share_fields)};

static const struct field open_fields[] = {STORED(struct open_order, 1, id, ID)};

static const struct shape open_shape = {STORED_SHAPE(struct open_order, open_fields)};

static const struct field usage_fields[] = {
    STORED(struct buyer_usage, 2, shares, OBJECTS, .shape = &share_shape),
    STORED(struct buyer_usage, 3, open_orders, OBJECTS, .shape = &open_shape),
};

static const struct shape usage_shape = {RECORD_SHAPE(struct buyer_usage, usage_fields)};

const struct kind usage_kind = {'b', "allowance", .shape = &usage_shape};

struct buyer_usage *usage_get(struct txn *txn, struct text buyer, struct text sale_id)
{
    return txn_get(txn, &usage_kind, key_of_texts(&txn->arena, buyer, sale_id));
}

static struct sku_usage *share_of(const struct buyer_usage *usage, struct text sku)
{
    for (size_t i = 0; i < usage->shares.count; i++) {
        if (text_equal(usage->shares.at[i].sku, sku)) {
            return &usage->shares.at[i];
        }
    }
    return NULL;
}

static const struct line *line_over_limit(const struct order *order)
{
    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        const struct sale_item *item = sale_item(order->sale, line->sku);
        const struct sku_usage *share = share_of(order->usage, line->sku);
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
    return order->state == ORDER_DRAFT && order->usage->open_orders.count > 0 &&
           (int64_t)order->usage->open_orders.count >=
               number_or(order->sale->max_open_per_buyer, BUYER_OPEN_ORDERS_MAX);
}

void usage_settle_others(struct txn *txn, const struct order *order)
{
    if (order->sale == NULL || !(line_over_limit(order) || is_one_too_many(order))) {
        return;
    }
    /* Backwards, because an order that lapses leaves the array. */
    for (size_t i = order->usage->open_orders.count; i-- > 0;) {
        struct open_order *open = &order->usage->open_orders.at[i];
        open->order = txn_get(txn, &order_kind, open->id);
        order_settle(txn, &open->order->record);
    }
}

/* The order of the buyer's that has units of `sku`, preferring one that can still be paid. */
static struct text order_in_the_way(const struct buyer_usage *usage, struct text sku)
{
    for (size_t i = usage->open_orders.count; i-- > 0;) {
        if (line_find(&usage->open_orders.at[i].order->lines, sku) != NULL) {
            return usage->open_orders.at[i].id;
        }
    }
    const struct sku_usage *share = share_of(usage, sku);
    return share ? share->paid_order_id : TEXT_ABSENT;
}

enum outcome usage_check(const struct order *order, struct verdict *verdict)
{
    const struct line *line = line_over_limit(order);

    if (line != NULL) {
        verdict->sku = line->sku;
        verdict->order = order_in_the_way(order->usage, line->sku);
        return OUTCOME_LIMIT_REACHED;
    }
    if (is_one_too_many(order)) {
        verdict->order = order->usage->open_orders.at[0].id;
        verdict->advice = "The buyer has as many unpaid orders as this sale allows. Pay or cancel "
                          "one first.";
        return OUTCOME_LIMIT_REACHED;
    }
    return OUTCOME_OK;
}

static void count_units(struct txn *txn, const struct order *order, int64_t sign, bool paid)
{
    struct buyer_usage *usage = order->usage;

    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        struct sku_usage *share = share_of(usage, line->sku);
        if (share == NULL) {
            share = ARENA_PUSH(&txn->arena, usage->shares);
            *share = (struct sku_usage){.sku = line->sku};
        }
        share->units += sign * line->quantity;
        share->paid_order_id = paid ? order->record.id : share->paid_order_id;
        INVARIANT(share->units >= 0);
        if (share->units == 0) {
            *share = usage->shares.at[--usage->shares.count];
        }
    }
}

static void remove_open_order(struct buyer_usage *usage, struct text id)
{
    size_t kept = 0;

    for (size_t i = 0; i < usage->open_orders.count; i++) {
        if (!text_equal(usage->open_orders.at[i].id, id)) {
            usage->open_orders.at[kept++] = usage->open_orders.at[i];
        }
    }
    usage->open_orders.count = kept;
}

static bool counts(enum order_state state)
{
    return order_state_is_open(state) || state == ORDER_PAID;
}

void usage_update(struct txn *txn, const struct order *order, enum order_state state)
{
    struct buyer_usage *usage = order->usage;
    bool was_open = order_state_is_open(order->state), is_open = order_state_is_open(state);

    if (was_open == is_open && counts(order->state) == counts(state)) {
        return;
    }
    count_units(txn, order, counts(state) - counts(order->state), state == ORDER_PAID);
    if (is_open) {
        *ARENA_PUSH(&txn->arena, usage->open_orders) = (struct open_order){.id = order->record.id};
    } else {
        remove_open_order(usage, order->record.id);
    }
    if (usage->shares.count > 0) {
        txn_save(txn, &usage->record);
    } else {
        txn_delete(txn, &usage->record);
    }
}
