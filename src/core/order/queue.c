#include "core/order/queue.h"

#include "base/codec.h"
#include "core/order/lifecycle.h"
#include "core/txn/sequence.h"

static struct text sequence_of(struct txn *txn, struct text sale_id, struct text sku)
{
    return key_of_texts(&txn->arena, sale_id, sku);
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

static struct page *page_of(struct txn *txn, const struct order *order)
{
    struct text sequence = sequence_of(txn, order->sale_id, order->lines.at[0].sku);

    if (order->state == ORDER_QUEUED) {
        return sequence_page(txn, sequence, order->ticket);
    }
    return sequence_last_page(txn, sequence, item_of(order)->queue.next);
}

void queue_gather(struct txn *txn, const struct order *order)
{
    if (order->state == ORDER_QUEUED || item_of(order) != NULL) {
        page_of(txn, order);
    }
}

bool queue_has_room(const struct order *order)
{
    return item_of(order)->queue.orders < order->sale->queue_limit;
}

void queue_join(struct txn *txn, struct order *order)
{
    struct queue *queue = &item_of(order)->queue;
    int64_t quantity = order->lines.at[0].quantity;

    sequence_add(txn, page_of(txn, order), queue->next, order->record.id);
    order->ticket = queue->next++;
    order->position = ++queue->orders;
    queue->units += quantity;
    queue->quantity_max = MAX(queue->quantity_max, quantity);
    txn_save(txn, &order->sale->record);
}

void queue_leave(struct txn *txn, struct order *order)
{
    struct sale_item *item = item_of(order);
    struct queue *queue = &item->queue;

    sequence_remove(txn, page_of(txn, order), order->ticket);
    queue->units -= order->lines.at[0].quantity;
    queue->first += order->ticket == queue->first;
    if (--queue->orders == 0) {
        *queue = (struct queue){.first = queue->next, .next = queue->next};
    }
    /* Everyone else wants at least one, so the bound often falls with no review. */
    queue->quantity_max = MIN(queue->quantity_max, queue->units - MAX(queue->orders - 1, 0));
    txn_save(txn, &order->sale->record);
    sale_notify_queue(txn, order->sale, item); /* The next in line may want less. */
}

void queue_review(struct txn *txn, struct order *order)
{
    const struct sale_item *item = item_of(order);

    if (order->lines.at[0].quantity > reach(order->sale, item)) {
        order_move(txn, order, ORDER_FAILED,
                   order->sale->ended ? CAUSE_SALE_ENDED : CAUSE_SOLD_OUT);
    } else {
        order->position = MIN(order->ticket - item->queue.first + 1, item->queue.orders);
    }
}

/* Count one step against the batch. If it has none left, leave the rest to the next batch. */
static bool may_step(struct txn *txn, struct sale *sale)
{
    if (txn->queue_steps < QUEUE_STEPS_MAX && !txn_is_full(txn)) {
        txn->queue_steps++;
        txn_save(txn, &sale->record);
        return true;
    }
    if (!sale->queue_behind) {
        sale->queue_behind = true;
        txn_save(txn, &sale->record);
        txn_schedule(txn, LANE_SALES, txn->now_ms, &sale->record);
    }
    return false;
}

/* The reviewed order that still waits with this ticket, or NULL. Check txn_loaded() first. */
static struct order *open_ticket(struct txn *txn, const struct sale *sale,
                                 const struct sale_item *item, int64_t ticket)
{
    struct page *page = sequence_page(txn, sequence_of(txn, sale->record.id, item->sku), ticket);
    struct text id = page_entry(page, ticket);

    if (id.at == NULL) {
        return NULL;
    }
    struct order *order = order_open(txn, id);
    if (!txn_loaded(txn)) {
        /* Those behind it will be wanted next: let one trip to the store fetch them all. */
        for (int64_t i = ticket % PAGE_ENTRIES + 1; i < PAGE_ENTRIES; i++) {
            if (page_entry(page, i).at != NULL) {
                order_gather(txn, txn_get(txn, &order_kind, page_entry(page, i)));
            }
        }
    }
    return order->state == ORDER_QUEUED ? order : NULL;
}

/* Give what is available to the front of the line, until someone there wants more than that. */
static void admit(struct txn *txn, struct sale *sale, struct sale_item *item)
{
    struct queue *queue = &item->queue;

    while (queue->orders > 0 && item->available > 0 && sale_state(sale) == SALE_LIVE &&
           may_step(txn, sale)) {
        int64_t ticket = queue->first;
        struct order *order = open_ticket(txn, sale, item, ticket);
        if (!txn_loaded(txn) || (order && order->lines.at[0].quantity > item->available)) {
            return;
        }
        if (order != NULL) {
            order->expires_at_ms = txn->now_ms + sale->expires_in_ms;
            order_move(txn, order, ORDER_PENDING, CAUSE_TURN_CAME);
        }
        queue->first = MAX(queue->first, ticket + 1);
    }
}

/* Fail everyone, wherever in the line, who wants more than can still come back. A review also finds
 * the most that anyone wants, so there is no other until that much is out of reach. */
static void review(struct txn *txn, struct sale *sale, struct sale_item *item)
{
    struct queue *queue = &item->queue;

    if (queue->quantity_max > reach(sale, item)) {
        queue->quantity_max = 0;
        queue->review_next = queue->first;
        queue->review_end = queue->next;
        txn_save(txn, &sale->record);
    }
    while (txn_loaded(txn) && queue->review_next < queue->review_end && may_step(txn, sale)) {
        const struct order *order = open_ticket(txn, sale, item, queue->review_next);
        if (txn_loaded(txn) && order != NULL) {
            queue->quantity_max = MAX(queue->quantity_max, order->lines.at[0].quantity);
        }
        queue->review_next += txn_loaded(txn);
    }
}

void queue_serve(struct txn *txn)
{
    while (txn->unserved.count > 0) {
        struct sale *sale = txn->unserved.at[txn->unserved.count - 1];
        sale_resume_queues(txn, sale);
        sale->queue_served = true;
        for (size_t i = 0; i < sale->items.count; i++) {
            admit(txn, sale, &sale->items.at[i]);
            review(txn, sale, &sale->items.at[i]);
            if (!txn_loaded(txn)) {
                return;
            }
        }
        sale->queue_notified = false;
        txn->unserved.count--;
    }
}
