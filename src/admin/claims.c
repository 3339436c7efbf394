#include "admin/claims.h"

#include "core/node.h"
#include "core/order/lifecycle.h"
#include "core/order/usage.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/stock/stock.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"
#include "core/txn/limits.h"
#include "core/txn/sequence.h"
#include "engine/deadlines.h"
#include "engine/index_build.h"

#define FACT(claim_, ...) ((struct fact){CLAIM_##claim_, __VA_ARGS__})

/* One record's turn. */
struct entry {
    struct journal *journal;
    struct arena *arena;
    const char *flaw;
};

static void post(struct entry *entry, enum side side, struct fact fact, int64_t amount)
{
    struct journal *journal = entry->journal;

    journal->scratch.size = 0;
    fact_write_name(&journal->scratch, fact);
    aggregator_add(journal->aggregator, buffer_text(&journal->scratch), side, amount);
}

static void stored(struct entry *entry, struct fact fact, int64_t amount)
{
    post(entry, SIDE_STORED, fact, amount);
}

static void derived(struct entry *entry, struct fact fact, int64_t amount)
{
    post(entry, SIDE_DERIVED, fact, amount);
}

static bool require(struct entry *entry, bool holds, const char *flaw)
{
    entry->flaw = entry->flaw || holds ? entry->flaw : flaw;
    return holds;
}

/* Facts that several kinds share */

static struct text name_of(const struct kind *kind)
{
    return text_of(kind->name);
}

static struct fact total(const char *name)
{
    return FACT(TOTAL, .a = text_of(name));
}

static struct fact deadline_of(const struct kind *kind, struct text id, enum lane lane,
                               int64_t at_ms)
{
    return FACT(DEADLINE, name_of(kind), id, .n = at_ms, .m = lane);
}

static struct fact pruning_of(const struct kind *kind, struct text id)
{
    return FACT(PRUNING, .a = name_of(kind), .b = id);
}

static void need_deadline(struct entry *entry, const struct record *record, enum lane lane,
                          int64_t at_ms)
{
    derived(entry, deadline_of(record->kind, record->id, lane, at_ms), 1);
}

/* A later time will do: a record that could not go yet is given one. */
static void need_pruning(struct entry *entry, const struct record *record, int64_t closed_at_ms)
{
    derived(entry, pruning_of(record->kind, record->id), closed_at_ms);
}

/* While money is unsettled its order needs no pruning deadline: settling will set one. */
static void keep_order(struct entry *entry, struct text order_id)
{
    stored(entry, pruning_of(&order_kind, order_id), NEVER);
}

static void need_sequence(struct entry *entry, const struct record *record, int64_t number,
                          int64_t made)
{
    require(entry, number >= 0 && number < made, "has a number that has not been given out");
    derived(entry, FACT(SEQUENCE, name_of(record->kind), record->id, .n = number), 1);
}

static void need_op(struct entry *entry, const struct record *owner, const struct provider_op *op)
{
    if (op->is_set) {
        derived(entry, FACT(OP, name_of(owner->kind), owner->id, op->provider, op->at_ms, op->lane),
                1);
    }
}

/* What precedes the NUL and the number of an id that key_of_number() made. */
static struct text before_number(struct text id)
{
    return (struct text){id.at, id.size - MIN(id.size, 1 + KEY_NUMBER_BYTES)};
}

/* Stock and sales */

static void claim_stock(struct entry *entry, const void *record)
{
    const struct stock *stock = record;
    struct text sku = stock->record.id;

    require(entry, stock->available >= 0, "has a negative count");
    stored(entry, FACT(HELD, .a = sku), stock->held);
    stored(entry, FACT(ALLOTTED, .a = sku), stock->allotted);
    stored(entry, FACT(HELD_IN_SALES, .a = sku), stock->held_in_sales);
    stored(entry, FACT(SOLD, .a = sku), stock->sold);
}

static void claim_adjustment(struct entry *entry, const void *record)
{
    need_pruning(entry, record, ((const struct adjustment *)record)->at_ms);
}

static bool is_quantity(int64_t number)
{
    return number >= 0 && number <= QUANTITY_MAX;
}

static void claim_item(struct entry *entry, const struct sale *sale, const struct sale_item *item)
{
    struct text id = sale->record.id, sku = item->sku;

    stored(entry, FACT(ITEM_HELD, .a = id, .b = sku), item->held);
    stored(entry, FACT(ITEM_SOLD_EVER, .a = id, .b = sku), item->sold);
    stored(entry, FACT(QUEUE_ORDERS, .a = id, .b = sku), item->queue.orders);
    stored(entry, FACT(QUEUE_UNITS, .a = id, .b = sku), item->queue.units);
    stored(entry, FACT(QUEUE_FIRST, .a = id, .b = sku), ~item->queue.first); /* A lower bound. */
    stored(entry, FACT(QUEUE_NEXT, .a = id, .b = sku), MAX(item->queue.next, 0) - 1);
    stored(entry, FACT(QUEUE_MOST, .a = id, .b = sku),
           item->queue.review_next < item->queue.review_end ? QUANTITY_MAX
                                                            : item->queue.quantity_max);
    if (sale->ended) {
        require(entry, item->available == 0, "has ended, and still has units");
        return;
    }
    require(entry,
            is_quantity(item->available) && is_quantity(item->held) && is_quantity(item->sold) &&
                item->available + item->held + item->sold == item->quantity,
            "has an item whose counts do not add up to its quantity");
    stored(entry, FACT(ITEM_SOLD, .a = id, .b = sku), item->sold); /* None is pruned yet. */
    derived(entry, FACT(ALLOTTED, .a = sku), item->available);
    derived(entry, FACT(HELD_IN_SALES, .a = sku), item->held);
}

static void claim_sale(struct entry *entry, const void *record)
{
    const struct sale *sale = record;
    struct text id = sale->record.id;

    for (size_t i = 0; i < sale->items.count; i++) {
        claim_item(entry, sale, &sale->items.at[i]);
    }
    stored(entry, FACT(SALE_ORDERS, .a = id), sale->order_count);
    derived(entry, FACT(DETAILS, id, .n = (int64_t)sale->items.count), 1);
    if (!sale->ended && !sale->started) {
        need_deadline(entry, record, LANE_SALES, sale->starts_at_ms);
    }
    if (!sale->ended) {
        need_deadline(entry, record, LANE_SALES, sale->ends_at_ms);
    } else if (sale->order_count == 0) {
        need_pruning(entry, record, sale->ended_at_ms); /* Otherwise it goes with the last. */
    }
    if (sale->queue_behind) {
        derived(entry, FACT(ANY_DEADLINE, .a = name_of(&sale_kind), .b = id), 1);
    }
}

static void claim_details(struct entry *entry, const void *record)
{
    const struct sale_details *details = record;

    stored(entry, FACT(DETAILS, details->record.id, .n = (int64_t)details->item_data.count), 1);
}

static void claim_usage(struct entry *entry, const void *record)
{
    const struct buyer_usage *usage = record;
    struct text sale_id = usage->record.id, buyer = text_split(&sale_id, '\0');

    require(entry, usage->skus.count > 0, "is empty");
    for (size_t i = 0; i < usage->skus.count; i++) {
        const struct sku_usage *share = &usage->skus.at[i];
        stored(entry, FACT(SHARE, sale_id, buyer, .c = share->sku), share->units);
    }
    for (size_t i = 0; i < usage->open_orders.count; i++) {
        stored(entry, FACT(OPEN_ORDER, sale_id, buyer, .c = usage->open_orders.at[i].id), 1);
    }
}

/* Orders */

static void claim_line_in_sale(struct entry *entry, const struct order *order,
                               const struct line *line)
{
    struct text sale_id = order->sale_id, sku = line->sku;

    derived(entry, FACT(SHARE, sale_id, order->buyer, .c = sku), line->quantity);
    if (order->state == ORDER_PAID) {
        int64_t kept = line->quantity - line->restocked;
        derived(entry, FACT(ITEM_SOLD, .a = sale_id, .b = sku), kept);
        derived(entry, FACT(ITEM_SOLD_EVER, .a = sale_id, .b = sku), kept);
    } else if (order->state == ORDER_QUEUED) {
        derived(entry, FACT(QUEUE_ORDERS, .a = sale_id, .b = sku), 1);
        derived(entry, FACT(QUEUE_UNITS, .a = sale_id, .b = sku), line->quantity);
        derived(entry, FACT(QUEUE_FIRST, .a = sale_id, .b = sku), ~order->ticket);
        derived(entry, FACT(QUEUE_NEXT, .a = sale_id, .b = sku), order->ticket);
        derived(entry, FACT(QUEUE_MOST, .a = sale_id, .b = sku), line->quantity);
        derived(entry, FACT(TICKET, sale_id, sku, order->record.id, .n = order->ticket), 1);
    } else {
        derived(entry, FACT(ITEM_HELD, .a = sale_id, .b = sku), line->quantity);
    }
}

static void claim_line(struct entry *entry, const struct order *order, const struct line *line)
{
    if (!require(entry, line->restocked >= 0 && line->restocked <= line->quantity,
                 "has restocked more than was bought") ||
        !(order_state_is_open(order->state) || order->state == ORDER_PAID)) {
        return;
    }
    if (order->state == ORDER_PAID) {
        derived(entry, FACT(SOLD, .a = line->sku), line->quantity);
    } else if (order->state != ORDER_QUEUED) {
        derived(entry, FACT(HELD, .a = line->sku), line->quantity);
    }
    if (order->sale_id.at != NULL) {
        claim_line_in_sale(entry, order, line);
    }
}

/* A trade that was paid twice has two entries. */
static bool is_first_of_its_trade(const struct order *order, const struct payment *payment)
{
    const struct payment *first = order->payments.at;

    while (first->trade_id.at == NULL || !text_equal(first->trade_id, payment->trade_id)) {
        first++;
    }
    return first == payment;
}

static void claim_money(struct entry *entry, const struct order *order)
{
    struct text id = order->record.id;
    int paying = 0;

    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment->trade_id.at != NULL && is_first_of_its_trade(order, payment)) {
            derived(entry, FACT(TRADE, .a = payment->trade_id, .b = id), 1);
        }
        if (payment->status != PAYMENT_RECEIVED) {
            continue;
        }
        derived(entry, FACT(TRANSACTION, .a = payment->transaction_id, .b = id), 1);
        paying += payment->refund_id.at == NULL;
        if (payment->refund_id.at == NULL) {
            stored(entry, FACT(REFUNDABLE, .a = id), MAX(payment->amount, 0));
        } else {
            derived(
                entry,
                FACT(MONEY_BACK, payment->refund_id, payment->transaction_id, .n = payment->amount),
                1);
        }
    }
    require(entry, paying == (order->state == ORDER_PAID),
            order->state == ORDER_PAID ? "is paid, but not by exactly one payment"
                                       : "has money that neither paid it nor became a refund");
    for (size_t i = 0; i < order->refunds.count; i++) {
        derived(entry, FACT(REFUND, .a = order->refunds.at[i].id, .b = id), 1);
    }
}

static bool is_time(int64_t time_ms)
{
    return time_ms >= INT64_MIN / 2 && time_ms <= INT64_MAX / 2; /* So that two can be added. */
}

static bool has_possible_history(const struct order *order)
{
    bool possible = true;

    for (size_t i = 0; i < order->history.count; i++) {
        possible &= is_time(order->history.at[i].at_ms);
    }
    return possible;
}

static void claim_order_time(struct entry *entry, const struct order *order)
{
    static const char *const totals[] = {[ORDER_QUEUED] = "orders_queued",
                                         [ORDER_PENDING] = "orders_pending",
                                         [ORDER_CLOSING] = "orders_closing"};

    if (!order_state_is_open(order->state)) {
        need_pruning(entry, &order->record, order->touched_at_ms);
        return;
    }
    derived(entry, total(totals[order->state]), 1);
    if (order->state == ORDER_QUEUED) {
        require(entry, order->sale_id.at != NULL && order->lines.count == 1,
                "is queued, but not for one item of a sale");
    } else if (require(entry,
                       is_time(order->expires_at_ms) && is_time(order->grace_ms) &&
                           is_time(order->close_limit_ms) && has_possible_history(order),
                       "has an impossible time")) {
        need_deadline(entry, &order->record, order->awaits_restore ? LANE_RESTORED : LANE_ORDERS,
                      order_due_at_ms(order));
    }
}

static void claim_order(struct entry *entry, const void *record)
{
    const struct order *order = record;
    struct text id = order->record.id;

    require(entry, order_last_move(order)->state == order->state,
            "is in a state that its history does not end in");
    need_sequence(entry, record, order->number, entry->journal->head.totals.orders_made);
    if (order->sale_id.at != NULL) {
        derived(entry, FACT(SALE_ORDERS, .a = order->sale_id), 1);
    }
    if (order->sale_id.at != NULL && order_state_is_open(order->state)) {
        derived(entry, FACT(OPEN_ORDER, order->sale_id, order->buyer, .c = id), 1);
    }
    for (size_t i = 0; i < order->lines.count; i++) {
        claim_line(entry, order, &order->lines.at[i]);
    }
    claim_money(entry, order);
    claim_order_time(entry, order);
}

/* Money */

static void claim_transaction(struct entry *entry, const void *record)
{
    const struct transaction *transaction = record;

    for (size_t i = 0; i < transaction->uses.count; i++) {
        stored(
            entry,
            FACT(TRANSACTION, .a = transaction->record.id, .b = transaction->uses.at[i].order_id),
            1);
    }
}

static void claim_trade(struct entry *entry, const void *record)
{
    const struct trade *trade = record;

    require(entry,
            trade_is_finished(trade) ==
                (trade->state == TRADE_CLOSED || trade->state == TRADE_PAID),
            "has a provider op that does not fit its state");
    stored(entry, FACT(TRADE, .a = trade->record.id, .b = trade->order_id), 1);
    need_op(entry, record, &trade->op);
    if (!trade_is_finished(trade)) {
        keep_order(entry, trade->order_id);
    }
}

/* One that was stopped may still be asked about, but is never sent. */
static bool op_fits(const struct refund *refund)
{
    if (refund->state == REFUND_FAILED || refund->state == REFUND_WRITTEN_OFF) {
        return !refund->op.is_set ||
               (refund->op.kind == OP_REFUND_QUERY && refund->op.lane == OP_LANE_WATCHING);
    }
    return refund->op.is_set == (refund->state == REFUND_PROCESSING);
}

static void claim_refund(struct entry *entry, const void *record)
{
    static const char *const totals[] = {[REFUND_FAILED] = "refunds_failed",
                                         [REFUND_DUE] = "refunds_due",
                                         [REFUND_PROCESSING] = "refunds_processing"};
    const struct refund *refund = record;
    struct text id = refund->record.id;

    require(entry, op_fits(refund), "has a provider op that does not fit its state");
    need_sequence(entry, record, refund->number, entry->journal->head.totals.refunds_made);
    need_op(entry, record, &refund->op);
    if (refund_is_owed(refund)) {
        derived(entry, total(totals[refund->state]), 1);
        derived(entry, total("refunds_stalled"), refund_is_stalled(refund));
    }
    if (!refund_is_finished(refund)) {
        keep_order(entry, refund->order_id);
    } else if (refund->order_id.at == NULL) {
        need_pruning(entry, record, refund->resolved_at_ms);
    }
    if (refund->order_id.at == NULL) {
        derived(entry, FACT(TRANSACTION, .a = refund->transaction_id), 1);
        return;
    }
    stored(entry, FACT(REFUND, .a = id, .b = refund->order_id), 1);
    if (refund->reason != REFUND_REQUESTED) {
        stored(entry, FACT(MONEY_BACK, id, refund->transaction_id, .n = refund->amount), 1);
    } else if (refund->paid != ABSENT && refund->resolved_as != REFUND_WRITTEN_OFF) {
        /* A write-off frees the amount, even if the provider then pays it after all. */
        derived(entry, FACT(REFUNDABLE, .a = refund->order_id), refund->amount);
    }
}

static void claim_op_queue_entry(struct entry *entry, const void *record)
{
    struct text id = ((const struct record *)record)->id, rest = id,
                provider = text_split(&rest, '\0');

    if (require(entry, rest.size > 0, "is damaged")) {
        struct deadline op = op_queue_read(provider, id);
        stored(entry, FACT(OP, name_of(op.kind), op.id, provider, op.at_ms, rest.at[0] - 'a'), 1);
    }
}

/* Tasks, lists and deadlines */

static void claim_task(struct entry *entry, const void *record)
{
    const struct task *task = record;

    need_sequence(entry, record, task->number, entry->journal->head.totals.tasks_made);
    if (task->state == TASK_SCHEDULED) {
        derived(entry, total("tasks_scheduled"), 1);
        need_deadline(entry, record, LANE_TASKS, task->due_at_ms);
    } else {
        need_pruning(entry, record, task->closed_at_ms);
    }
}

/* Any sequence index but those of the three kinds is a queue, named by its sale and its SKU. */
static struct fact sequence_entry(struct text sequence, struct text id, int64_t number)
{
    const struct {
        struct text name;
        const struct kind *kind;
    } sequences[] = {{SEQUENCE_ORDERS, &order_kind},
                     {SEQUENCE_TASKS, &task_kind},
                     {SEQUENCE_REFUNDS, &refund_kind}};

    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        if (text_equal(sequence, sequences[i].name)) {
            return FACT(SEQUENCE, name_of(sequences[i].kind), id, .n = number);
        }
    }
    struct text sale_id = text_split(&sequence, '\0');
    return FACT(TICKET, sale_id, sequence, id, .n = number);
}

static void claim_page(struct entry *entry, const void *record)
{
    const struct page *page = record;
    int64_t number = key_number(page->record.id);

    if (!require(entry, number < INT64_MAX / PAGE_ENTRIES, "is damaged")) {
        return;
    }
    for (int64_t i = 0; i < PAGE_ENTRIES; i++) {
        if (page_entry(page, i).at != NULL) {
            stored(entry,
                   sequence_entry(before_number(page->record.id), page_entry(page, i),
                                  number * PAGE_ENTRIES + i),
                   1);
        }
    }
}

static void claim_deadline(struct entry *entry, enum lane lane, const struct deadline *deadline)
{
    if (lane_prunes(lane)) {
        stored(entry, pruning_of(deadline->kind, deadline->id), deadline->at_ms);
        return;
    }
    stored(entry, deadline_of(deadline->kind, deadline->id, lane, deadline->at_ms), 1);
    if (lane == LANE_SALES) {
        stored(entry, FACT(ANY_DEADLINE, .a = name_of(deadline->kind), .b = deadline->id), 1);
    }
}

static void claim_deadlines(struct entry *entry, const void *record)
{
    const struct head *head = &entry->journal->head;
    struct decoded_pack pack;

    if (!require(entry, deadlines_read(record, entry->arena, &pack), "are damaged")) {
        return;
    }
    struct lane_bound bound = head->lanes[pack.lane];
    require(entry,
            pack.place.at_ms != bound.at_ms ? pack.place.at_ms > bound.at_ms
                                            : pack.place.serial >= bound.serial,
            "come before the start of their lane, and would never fire");
    require(entry, pack.place.serial < head->packs_made,
            "have a number that has not been given out");
    for (size_t i = 0; i < pack.deadlines.count; i++) {
        claim_deadline(entry, pack.lane, &pack.deadlines.at[i]);
    }
}

/* Events and subscriptions */

static void claim_events(struct entry *entry, const void *record)
{
    const struct pack *pack = record;
    struct codec codec = {.in = pack->bytes};
    struct event event = {0};
    int64_t before = entry->journal->last_event, last = key_number(pack->record.id), count = 0;

    entry->journal->last_event = last;
    format_read_event(&codec, &event);
    for (; codec.in.size > 0 && !codec.damaged; count++) {
        format_read_event(&codec, &event);
        codec.damaged |= format_read_snapshot(event.snapshot, entry->arena) == NULL;
    }
    require(entry, !codec.damaged && event.sequence > 0 && last - count == event.sequence - 1,
            "are damaged");
    require(entry, last - count == before, "do not follow on from those before them");
}

static void check_cursor(struct entry *entry, int64_t cursor)
{
    const struct totals *totals = &entry->journal->head.totals;

    require(entry, cursor <= totals->events_made, "is past the end of the event log");
    require(entry, cursor >= totals->events_pruned, "needs events that are pruned");
}

static void check_cursors(struct entry *entry, const struct subscription *subscription)
{
    check_cursor(entry, subscription->cursor);
    check_cursor(entry, subscription->counted);
    for (size_t i = 0; i < subscription->streams.count; i++) {
        check_cursor(entry, subscription->streams.at[i].cursor);
    }
    require(entry,
            entry->flaw == NULL && subscription->backlog >= 0 &&
                subscription->backlog <=
                    subscription->counted - subscription_cursor_min(subscription),
            "has a backlog that its cursor cannot account for");
}

static void claim_subscription(struct entry *entry, const void *record)
{
    const struct subscription *subscription = record;
    const struct totals *totals = &entry->journal->head.totals;
    struct text name = subscription->record.id;

    check_cursors(entry, subscription);
    stored(entry, FACT(TARGET, .a = name), subscription->target.at != NULL);
    derived(entry, total("subscriptions"), 1);
    stored(entry, FACT(DEAD_LETTERS, name, .n = subscription->epoch), subscription->dead);
    for (size_t i = 0; i < subscription->window.count; i++) {
        const struct unacked *unacked = &subscription->window.at[i];
        require(entry, i == 0 || unacked[-1].sequence < unacked->sequence,
                "has its unacknowledged events out of order");
        if (unacked->replayed) {
            derived(entry, FACT(REPLAYED, name, .n = subscription->epoch, .m = unacked->sequence),
                    1);
        } else {
            require(entry, unacked->sequence > totals->events_pruned,
                    "needs events that are pruned");
        }
    }
}

static void claim_dead_letter(struct entry *entry, const void *record)
{
    const struct dead_letter *letter = record;
    struct text name = letter->subscription;

    need_pruning(entry, record, letter->dead_at_ms);
    derived(entry, FACT(DEAD_LETTERS, name, .n = letter->epoch), !letter->replaying);
    stored(entry, FACT(REPLAYED, name, .n = letter->epoch, .m = letter->event.sequence), 1);
}

static void claim_node(struct entry *entry, const void *record)
{
    const struct node_settings *settings = &((const struct node_record *)record)->settings;
    struct retention kept = entry->journal->head.retention;

    derived(entry, total("nodes"), 1);
    require(entry, retention_equal(retention_max(settings->retention, kept), kept),
            "wants a longer retention than the namespace has");
    for (size_t i = 0; i < settings->subscriptions.count; i++) {
        derived(entry, FACT(TARGET, .a = settings->subscriptions.at[i].name), 1);
    }
}

/* Indexes. One that is not built yet may lack entries, or have some that are out of date. */

static struct fact index_fact(const struct index *index, struct text owner_id, struct text entry_id,
                              struct text label, int64_t until_ms)
{
    return FACT(INDEXED, name_of(&index->entries), owner_id, .n = until_ms,
                .m = (int64_t)text_hash(entry_id, text_hash(label, 0)));
}

static void claim_index_entry(struct entry *entry, const struct index *index,
                              const struct index_entry *stored_entry)
{
    if (index_is_built(&entry->journal->head, index)) {
        stored(entry,
               index_fact(index, index_owner_id(stored_entry), stored_entry->record.id,
                          stored_entry->label, stored_entry->until_ms),
               1);
    }
}

static void need_index_entry(struct entry *entry, const struct index *index,
                             const struct record *record)
{
    struct index_place place = index->place(record);

    if (place.position != ABSENT && index_is_built(&entry->journal->head, index)) {
        derived(entry,
                index_fact(index, record->id, index_entry_id(index, record, entry->arena),
                           place.label, place.until_ms),
                1);
    }
}

/* A kind that is not here is only decoded, and checked against its indexes. */
static const struct {
    const struct kind *kind;
    void (*claim)(struct entry *entry, const void *record);
} claimants[] = {
    {&stock_kind, claim_stock},
    {&adjustment_kind, claim_adjustment},
    {&order_kind, claim_order},
    {&transaction_kind, claim_transaction},
    {&refund_kind, claim_refund},
    {&task_kind, claim_task},
    {&sale_kind, claim_sale},
    {&sale_details_kind, claim_details},
    {&usage_kind, claim_usage},
    {&page_kind, claim_page},
    {&deadline_pack_kind, claim_deadlines},
    {&event_pack_kind, claim_events},
    {&subscription_kind, claim_subscription},
    {&dead_letter_kind, claim_dead_letter},
    {&trade_kind, claim_trade},
    {&op_queue_entry_kind, claim_op_queue_entry},
    {&node_kind, claim_node},
};

const char *claims_of_record(struct journal *journal, const struct record *record,
                             struct arena *arena)
{
    struct entry entry = {journal, arena, NULL};
    const struct kind *kind = record->kind;

    if (index_of_kind(kind) != NULL) {
        claim_index_entry(&entry, index_of_kind(kind), (const struct index_entry *)record);
    }
    for (const struct index *const *index = kind->indexes; index && *index; index++) {
        need_index_entry(&entry, *index, record);
    }
    for (size_t i = 0; i < COUNT_OF(claimants); i++) {
        if (claimants[i].kind == kind) {
            claimants[i].claim(&entry, record);
        }
    }
    return entry.flaw;
}

const char *claims_of_head(struct journal *journal)
{
    const struct totals *totals = &journal->head.totals;
    struct entry entry = {.journal = journal};

    stored(&entry, total("orders_queued"), totals->orders_queued);
    stored(&entry, total("orders_pending"), totals->orders_pending);
    stored(&entry, total("orders_closing"), totals->orders_closing);
    stored(&entry, total("tasks_scheduled"), totals->tasks_scheduled);
    stored(&entry, total("refunds_due"), totals->refunds_due);
    stored(&entry, total("refunds_processing"), totals->refunds_processing);
    stored(&entry, total("refunds_failed"), totals->refunds_failed);
    stored(&entry, total("refunds_stalled"), totals->refunds_stalled);
    stored(&entry, total("subscriptions"), totals->subscriptions);
    stored(&entry, total("nodes"), journal->head.nodes);
    journal->last_event = totals->events_pruned;
    require(&entry,
            (journal->head.oldest_event_at_ms == NEVER) ==
                (totals->events_pruned == totals->events_made),
            "is wrong about whether there are events to prune");
    require(&entry, totals->restored_orders >= 0 && totals->restored_orders <= totals->orders_made,
            "has a restore's grace for orders that were never made");
    return entry.flaw;
}

const char *claims_check_end(const struct journal *journal)
{
    return journal->last_event == journal->head.totals.events_made
               ? NULL
               : "counts more or fewer events than the log has";
}
