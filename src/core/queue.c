#include "core/queue.h"

#include "base/codec.h"
#include "core/roll.h"

static struct text roll_of(struct ledger *ledger, struct text sale_id, struct text sku)
{
    return key_of_texts(&ledger->arena, sale_id, sku);
}

static struct sale_item *item_of(const struct order *order)
{
    return sale_item(order->sale, order->lines.at[0].sku);
}

/* The most that anyone in the item's queue could still get. */
static int64_t reach(const struct sale *sale, const struct sale_item *item)
{
    return sale->ended ? 0 : item->available + item->held;
}

static struct page *page_of(struct ledger *ledger, const struct order *order)
{
    struct text roll = roll_of(ledger, order->sale_id, order->lines.at[0].sku);

    if (order->state == ORDER_QUEUED) {
        return roll_page(ledger, roll, order->ticket);
    }
    return roll_last_page(ledger, roll, item_of(order)->queue.next);
}

void queue_gather(struct ledger *ledger, const struct order *order)
{
    if (order->state == ORDER_QUEUED || item_of(order) != NULL) {
        page_of(ledger, order);
    }
}

bool queue_has_room(const struct order *order)
{
    return item_of(order)->queue.orders < order->sale->queue_limit;
}

void queue_join(struct ledger *ledger, struct order *order)
{
    struct queue *queue = &item_of(order)->queue;
    int64_t quantity = order->lines.at[0].quantity;

    roll_enter(ledger, page_of(ledger, order), queue->next, order->record.id);
    order->ticket = queue->next++;
    order->position = ++queue->orders;
    queue->units += quantity;
    queue->quantity_max = MAX(queue->quantity_max, quantity);
    ledger_save(ledger, &order->sale->record);
}

void queue_leave(struct ledger *ledger, struct order *order)
{
    struct sale_item *item = item_of(order);
    struct queue *queue = &item->queue;

    roll_strike(ledger, page_of(ledger, order), order->ticket);
    queue->units -= order->lines.at[0].quantity;
    queue->first += order->ticket == queue->first;
    if (--queue->orders == 0) {
        *queue = (struct queue){.first = queue->next, .next = queue->next};
    }
    /* Everyone else wants at least one, so the bound often falls with no review. */
    queue->quantity_max = MIN(queue->quantity_max, queue->units - MAX(queue->orders - 1, 0));
    ledger_save(ledger, &order->sale->record);
    queue_stir(ledger, order->sale, item); /* The next in line may want less. */
}

void queue_review(struct ledger *ledger, struct order *order)
{
    const struct sale_item *item = item_of(order);

    if (order->lines.at[0].quantity > reach(order->sale, item)) {
        order_move(ledger, order, ORDER_FAILED,
                   order->sale->ended ? CAUSE_SALE_ENDED : CAUSE_SOLD_OUT);
    } else {
        order->position = MIN(order->ticket - item->queue.first + 1, item->queue.orders);
    }
}

void queue_stir(struct ledger *ledger, struct sale *sale, const struct sale_item *item)
{
    if (item->queue.orders > 0 && !sale->queue_stirred) {
        sale->queue_stirred = true;
        *ARENA_PUSH(&ledger->arena, ledger->unserved) = sale;
    }
}

void queue_stir_all(struct ledger *ledger, struct sale *sale)
{
    for (size_t i = 0; i < sale->items.count; i++) {
        queue_stir(ledger, sale, &sale->items.at[i]);
    }
}

void queue_resume(struct ledger *ledger, struct sale *sale)
{
    if (sale->queue_behind && !sale->queue_served) {
        sale->queue_behind = false;
        ledger_save(ledger, &sale->record);
        queue_stir_all(ledger, sale);
    }
}

/* Count one step against the batch. If it has none left, leave the rest to the next batch. */
static bool may_step(struct ledger *ledger, struct sale *sale)
{
    if (ledger->queue_steps < QUEUE_STEPS_MAX && !ledger_is_full(ledger)) {
        ledger->queue_steps++;
        ledger_save(ledger, &sale->record);
        return true;
    }
    if (!sale->queue_behind) {
        sale->queue_behind = true;
        ledger_save(ledger, &sale->record);
        ledger_schedule(ledger, LANE_SALES, ledger->now_ms, &sale->record);
    }
    return false;
}

/* The reviewed order that still waits with this ticket, or NULL. Check ledger_loaded() first. */
static struct order *open_ticket(struct ledger *ledger, const struct sale *sale,
                                 const struct sale_item *item, int64_t ticket)
{
    struct page *page = roll_page(ledger, roll_of(ledger, sale->record.id, item->sku), ticket);
    struct text id = page->entries[ticket % PAGE_ENTRIES];

    if (id.at == NULL) {
        return NULL;
    }
    struct order *order = order_open(ledger, id);
    if (!ledger_loaded(ledger)) {
        /* Those behind it will be wanted next: let one trip to the store fetch them all. */
        for (int64_t i = ticket % PAGE_ENTRIES + 1; i < PAGE_ENTRIES; i++) {
            if (page->entries[i].at != NULL) {
                order_gather(ledger, ledger_get(ledger, RECORD_ORDER, page->entries[i]));
            }
        }
    }
    return order->state == ORDER_QUEUED ? order : NULL;
}

/* Give what is available to the front of the line, until someone there wants more than that. */
static void admit(struct ledger *ledger, struct sale *sale, struct sale_item *item)
{
    struct queue *queue = &item->queue;

    while (queue->orders > 0 && item->available > 0 && sale_state(sale) == SALE_LIVE &&
           may_step(ledger, sale)) {
        int64_t ticket = queue->first;
        struct order *order = open_ticket(ledger, sale, item, ticket);
        if (!ledger_loaded(ledger) || (order && order->lines.at[0].quantity > item->available)) {
            return;
        }
        if (order != NULL) {
            order->expires_at_ms = ledger->now_ms + sale->expires_in_ms;
            order_move(ledger, order, ORDER_PENDING, CAUSE_TURN_CAME);
        }
        queue->first = MAX(queue->first, ticket + 1);
    }
}

/* Fail everyone, wherever in the line, who wants more than can still come back. A review also finds
 * the most that anyone wants, so there is no other until that much is out of reach. */
static void review(struct ledger *ledger, struct sale *sale, struct sale_item *item)
{
    struct queue *queue = &item->queue;

    if (queue->quantity_max > reach(sale, item)) {
        queue->quantity_max = 0;
        queue->review_next = queue->first;
        queue->review_end = queue->next;
        ledger_save(ledger, &sale->record);
    }
    while (ledger_loaded(ledger) && queue->review_next < queue->review_end &&
           may_step(ledger, sale)) {
        const struct order *order = open_ticket(ledger, sale, item, queue->review_next);
        if (ledger_loaded(ledger) && order != NULL) {
            queue->quantity_max = MAX(queue->quantity_max, order->lines.at[0].quantity);
        }
        queue->review_next += ledger_loaded(ledger);
    }
}

void queue_serve(struct ledger *ledger)
{
    while (ledger->unserved.count > 0) {
        struct sale *sale = ledger->unserved.at[ledger->unserved.count - 1];
        queue_resume(ledger, sale);
        sale->queue_served = true;
        for (size_t i = 0; i < sale->items.count; i++) {
            admit(ledger, sale, &sale->items.at[i]);
            review(ledger, sale, &sale->items.at[i]);
            if (!ledger_loaded(ledger)) {
                return;
            }
        }
        sale->queue_stirred = false;
        ledger->unserved.count--;
    }
}
