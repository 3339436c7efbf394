#include "engine/format.h"

#include "base/clock.h"
#include "base/invariant.h"
#include "core/kinds.h"
#include "core/node.h"
#include "core/order/order.h"
#include "core/order/usage.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/stock/stock.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"
#include "core/txn/sequence.h"

static void code_stock(struct codec *codec, void *record)
{
    struct stock *stock = record;

    codec_text(codec, &stock->name);
    codec_integer(codec, &stock->price);
    codec_integer(codec, &stock->available);
    codec_integer(codec, &stock->held);
    codec_integer(codec, &stock->allotted);
    codec_integer(codec, &stock->held_in_sales);
    codec_integer(codec, &stock->sold);
}

static void code_adjustment(struct codec *codec, void *record)
{
    struct adjustment *adjustment = record;

    codec_text(codec, &adjustment->id);
    codec_text(codec, &adjustment->reason);
    codec_integer(codec, &adjustment->delta);
    codec_integer(codec, &adjustment->at_ms);
}

static void code_lines(struct codec *codec, line_vector *lines)
{
    CODEC_VECTOR(codec, *lines);
    for (size_t i = 0; i < lines->count; i++) {
        codec_text(codec, &lines->at[i].sku);
        codec_integer(codec, &lines->at[i].quantity);
        codec_integer(codec, &lines->at[i].restocked);
    }
}

static void code_money(struct codec *codec, struct order *order)
{
    codec_integer(codec, &order->amount);
    codec_text(codec, &order->currency);
    CODEC_VECTOR(codec, order->payments);
    for (size_t i = 0; i < order->payments.count; i++) {
        struct payment *payment = &order->payments.at[i];
        payment->status = codec_choice(codec, payment->status, PAYMENT_STATUS_COUNT);
        codec_text(codec, &payment->provider);
        codec_text(codec, &payment->trade_id);
        codec_text(codec, &payment->transaction_id);
        codec_text(codec, &payment->currency);
        codec_integer(codec, &payment->amount);
        codec_integer(codec, &payment->at_ms);
        codec_text(codec, &payment->refund_id);
    }
    CODEC_VECTOR(codec, order->refunds);
    for (size_t i = 0; i < order->refunds.count; i++) {
        codec_text(codec, &order->refunds.at[i].id);
    }
}

static void code_history(struct codec *codec, struct order *order)
{
    CODEC_VECTOR(codec, order->history);
    for (size_t i = 0; i < order->history.count; i++) {
        struct step *step = &order->history.at[i];
        codec_integer(codec, &step->at_ms);
        step->state = codec_choice(codec, step->state, ORDER_STATE_COUNT);
        step->cause = codec_choice(codec, step->cause, CAUSE_COUNT);
        if (codec->version >= 2) {
            codec_text(codec, &step->reason);
        } else if (step->cause == CAUSE_CANCELLED) {
            step->reason = order->cancel_reason;
        }
        order->state = step->state;
    }
    codec->damaged |= order->history.count == 0;
}

static void code_order(struct codec *codec, void *record)
{
    struct order *order = record;

    codec_integer(codec, &order->number);
    codec_fixed(codec, &order->fingerprint);
    codec_text(codec, &order->buyer);
    codec_text(codec, &order->sale_id);
    codec_text(codec, &order->topic);
    codec_text(codec, &order->data);
    codec_text(codec, &order->cancel_reason);
    order->late_payment = codec_choice(codec, order->late_payment, LATE_PAYMENT_COUNT);
    codec_integer(codec, &order->expires_at_ms);
    codec_integer(codec, &order->grace_ms);
    codec_integer(codec, &order->close_limit_ms);
    codec_flag(codec, &order->cancelling);
    codec_integer(codec, &order->touched_at_ms);
    codec_integer(codec, &order->ticket);
    codec_integer(codec, &order->position);
    code_lines(codec, &order->lines);
    code_money(codec, order);
    code_history(codec, order);
    if (codec->version >= 2) {
        codec_flag(codec, &order->awaits_restore);
    }
}

static void code_purchase(struct codec *codec, void *record)
{
    struct purchase *purchase = record;

    codec_text(codec, &purchase->order_id);
    codec_text(codec, &purchase->sale_id);
}

static void code_transaction(struct codec *codec, void *record)
{
    struct transaction *transaction = record;

    if (codec->version < 2) {
        codec_text(codec, &ARENA_PUSH(codec->arena, transaction->uses)->order_id);
        return;
    }
    CODEC_VECTOR(codec, transaction->uses);
    for (size_t i = 0; i < transaction->uses.count; i++) {
        codec_text(codec, &transaction->uses.at[i].order_id);
        codec_text(codec, &transaction->uses.at[i].trade_id);
    }
    codec->damaged |= transaction->uses.count == 0;
}

static void code_op(struct codec *codec, struct provider_op *op)
{
    codec_text(codec, &op->provider);
    codec_flag(codec, &op->is_set);
    op->kind = codec_choice(codec, op->kind, OP_KIND_COUNT);
    op->lane = codec_choice(codec, op->lane, OP_LANE_COUNT);
    codec_integer(codec, &op->at_ms);
    codec_integer(codec, &op->serial);
    codec_integer(codec, &op->tries);
}

static void code_trade(struct codec *codec, void *record)
{
    struct trade *trade = record;

    trade->state = codec_choice(codec, trade->state, TRADE_STATE_COUNT);
    code_op(codec, &trade->op);
    codec_text(codec, &trade->order_id);
    codec_text(codec, &trade->topic);
    codec_text(codec, &trade->currency);
    codec_text(codec, &trade->description);
    codec_text(codec, &trade->scheme);
    codec_text(codec, &trade->code_url);
    codec_text(codec, &trade->qr);
    codec_text(codec, &trade->error);
    codec_flag(codec, &trade->refused);
    codec_integer(codec, &trade->amount);
    codec_integer(codec, &trade->created_at_ms);
    codec_integer(codec, &trade->expires_at_ms);
}

static void code_nothing(struct codec *codec, void *record)
{
    (void)codec, (void)record;
}

/* Format 1 has only a flag for a failure that no person has looked at. */
static void read_refund_of_format_1(struct codec *codec, struct refund *refund)
{
    bool unseen = false;

    codec_flag(codec, &unseen);
    refund->resolved_as = refund->state == REFUND_FAILED && !unseen ? REFUND_FAILED : ABSENT;
    refund->sent_at_ms = refund->op.serial > 1 ? refund->created_at_ms : 0;
    refund->is_accepted = refund->op.is_set && refund->op.kind == OP_REFUND_QUERY;
}

static void code_refund(struct codec *codec, void *record)
{
    struct refund *refund = record;

    refund->state = codec_choice(codec, refund->state, REFUND_STATE_COUNT);
    refund->reason = codec_choice(codec, refund->reason, REFUND_REASON_COUNT);
    codec_integer(codec, &refund->number);
    codec_fixed(codec, &refund->fingerprint);
    codec_text(codec, &refund->order_id);
    codec_text(codec, &refund->transaction_id);
    codec_text(codec, &refund->currency);
    codec_text(codec, &refund->note);
    codec_integer(codec, &refund->amount);
    codec_integer(codec, &refund->created_at_ms);
    codec_integer(codec, &refund->resolved_at_ms);
    code_lines(codec, &refund->restock);
    code_op(codec, &refund->op);
    codec_text(codec, &refund->trade_id);
    codec_text(codec, &refund->reference);
    codec_integer(codec, &refund->paid);
    codec_text(codec, &refund->error);
    if (codec->version < 2) {
        read_refund_of_format_1(codec, refund);
        return;
    }
    codec_integer(codec, &refund->resolved_as);
    codec_text(codec, &refund->resolved_by);
    codec_integer(codec, &refund->sent_at_ms);
    codec_integer(codec, &refund->setbacks);
    codec_flag(codec, &refund->is_accepted);
    codec_flag(codec, &refund->is_doubted);
    codec_flag(codec, &refund->reference_is_spent);
}

static void code_task(struct codec *codec, void *record)
{
    struct task *task = record;

    task->state = codec_choice(codec, task->state, TASK_STATE_COUNT);
    codec_integer(codec, &task->number);
    codec_fixed(codec, &task->fingerprint);
    codec_text(codec, &task->topic);
    codec_text(codec, &task->data);
    codec_integer(codec, &task->due_at_ms);
    codec_integer(codec, &task->closed_at_ms);
}

static void code_sale_item(struct codec *codec, struct sale_item *item)
{
    codec_text(codec, &item->sku);
    codec_integer(codec, &item->quantity);
    codec_integer(codec, &item->price);
    codec_integer(codec, &item->limit_per_buyer);
    codec_integer(codec, &item->available);
    codec_integer(codec, &item->held);
    codec_integer(codec, &item->sold);
    codec_integer(codec, &item->queue.first);
    codec_integer(codec, &item->queue.next);
    codec_integer(codec, &item->queue.orders);
    codec_integer(codec, &item->queue.units);
    codec_integer(codec, &item->queue.quantity_max);
    codec_integer(codec, &item->queue.review_next);
    codec_integer(codec, &item->queue.review_end);
}

static void code_sale(struct codec *codec, void *record)
{
    struct sale *sale = record;

    codec_fixed(codec, &sale->fingerprint);
    codec_text(codec, &sale->topic);
    codec_integer(codec, &sale->starts_at_ms);
    codec_integer(codec, &sale->ends_at_ms);
    codec_integer(codec, &sale->expires_in_ms);
    codec_integer(codec, &sale->limit_per_buyer);
    codec_integer(codec, &sale->max_open_per_buyer);
    codec_integer(codec, &sale->queue_limit);
    codec_flag(codec, &sale->started);
    codec_flag(codec, &sale->paused);
    codec_flag(codec, &sale->ended);
    codec_flag(codec, &sale->queue_behind);
    codec_integer(codec, &sale->ended_at_ms);
    codec_integer(codec, &sale->order_count);
    CODEC_VECTOR(codec, sale->items);
    for (size_t i = 0; i < sale->items.count; i++) {
        code_sale_item(codec, &sale->items.at[i]);
    }
}

static void code_texts(struct codec *codec, text_vector *texts)
{
    CODEC_VECTOR(codec, *texts);
    for (size_t i = 0; i < texts->count; i++) {
        codec_text(codec, &texts->at[i]);
    }
}

static void code_details(struct codec *codec, void *record)
{
    struct sale_details *details = record;

    codec_text(codec, &details->name);
    codec_text(codec, &details->data);
    code_texts(codec, &details->item_data);
}

static void code_slot(struct codec *codec, void *record)
{
    codec_integer(codec, &((struct slot *)record)->ends_at_ms);
}

static void code_usage(struct codec *codec, void *record)
{
    struct buyer_usage *usage = record;

    CODEC_VECTOR(codec, usage->shares);
    for (size_t i = 0; i < usage->shares.count; i++) {
        codec_text(codec, &usage->shares.at[i].sku);
        codec_integer(codec, &usage->shares.at[i].units);
        codec_text(codec, &usage->shares.at[i].paid_order_id);
    }
    CODEC_VECTOR(codec, usage->open_orders);
    for (size_t i = 0; i < usage->open_orders.count; i++) {
        codec_text(codec, &usage->open_orders.at[i].id);
    }
}

static void code_page(struct codec *codec, void *record)
{
    for (size_t i = 0; i < PAGE_ENTRIES; i++) {
        codec_text(codec, &((struct page *)record)->entries[i]);
    }
}

static void code_pack(struct codec *codec, void *record)
{
    codec_text(codec, &((struct pack *)record)->bytes);
}

static void code_window(struct codec *codec, struct subscription *subscription)
{
    CODEC_VECTOR(codec, subscription->window);
    for (size_t i = 0; i < subscription->window.count; i++) {
        struct unacked *unacked = &subscription->window.at[i];
        codec_integer(codec, &unacked->sequence);
        codec_integer(codec, &unacked->lease);
        codec_integer(codec, &unacked->until_ms);
        codec_integer(codec, &unacked->attempts);
        codec_integer(codec, &unacked->failures);
        codec_integer(codec, &unacked->delivered_then);
        codec_flag(codec, &unacked->replayed);
        if (codec->version >= 2) {
            codec_integer(codec, &unacked->stream_id);
        } else {
            unacked->stream_id = ABSENT;
        }
    }
}

static void code_streams(struct codec *codec, struct subscription *subscription)
{
    CODEC_VECTOR(codec, subscription->streams);
    codec->damaged |= subscription->streams.count > STREAMS_MAX;
    for (size_t i = 0; i < subscription->streams.count; i++) {
        struct stream *stream = &subscription->streams.at[i];
        codec_integer(codec, &stream->id);
        codec_integer(codec, &stream->cursor);
        codec_integer(codec, &stream->failures);
        codec_flag(codec, &stream->failing);
        codec_flag(codec, &stream->excused);
    }
}

static void code_filter(struct codec *codec, struct event_filter *filter)
{
    codec_integer(codec, &filter->types);
    code_texts(codec, &filter->topics);
}

static void code_subscription(struct codec *codec, void *record)
{
    struct subscription *subscription = record;

    codec_text(codec, &subscription->target);
    code_filter(codec, &subscription->filter);
    codec_integer(codec, &subscription->max_attempts);
    codec_integer(codec, &subscription->backoff_ms);
    codec_flag(codec, &subscription->paused);
    codec_integer(codec, &subscription->epoch);
    codec_integer(codec, &subscription->cursor);
    codec_integer(codec, &subscription->leases_made);
    codec_integer(codec, &subscription->delivered);
    codec_integer(codec, &subscription->dead);
    codec_integer(codec, &subscription->first_failures);
    codec_flag(codec, &subscription->failing);
    codec_text(codec, &subscription->last_error);
    codec_integer(codec, &subscription->last_error_at_ms);
    codec_integer(codec, &subscription->saved_at_ms);
    codec_integer(codec, &subscription->replay_next);
    codec_integer(codec, &subscription->replay_end);
    code_window(codec, subscription);
    if (codec->version >= 2) {
        code_streams(codec, subscription);
        codec_integer(codec, &subscription->retry_failures);
        codec_integer(codec, &subscription->counted);
        codec_integer(codec, &subscription->backlog);
    } else {
        subscription->counted = subscription->cursor;
    }
}

static void code_retention(struct codec *codec, struct retention *retention)
{
    codec_integer(codec, &retention->ms);
    codec_integer(codec, &retention->paid_ms);
}

static void code_node(struct codec *codec, void *record)
{
    struct node_record *node = record;

    codec_text(codec, &node->host);
    codec_integer(codec, &node->pid);
    codec_integer(codec, &node->seen_at_ms);
    codec_flag(codec, &node->stopped);
    code_retention(codec, &node->settings.retention);
    code_texts(codec, &node->settings.providers);
    CODEC_VECTOR(codec, node->settings.subscriptions);
    for (size_t i = 0; i < node->settings.subscriptions.count; i++) {
        struct subscription_put *put = &node->settings.subscriptions.at[i];
        codec_text(codec, &put->name);
        codec_text(codec, &put->target);
        code_filter(codec, &put->filter);
        codec_integer(codec, &put->max_attempts);
        codec_integer(codec, &put->backoff_ms);
    }
}

static void code_dead_letter(struct codec *codec, void *record)
{
    struct dead_letter *letter = record;
    struct event *event = &letter->event;

    codec_text(codec, &letter->subscription);
    codec_text(codec, &letter->error);
    codec_integer(codec, &letter->epoch);
    codec_integer(codec, &letter->attempts);
    codec_integer(codec, &letter->dead_at_ms);
    codec_flag(codec, &letter->replaying);
    format_code_event_origin(codec, event);
    format_code_event(codec, event);
    if (codec->out == NULL) {
        event->subject = format_read_snapshot(event->snapshot, codec->arena);
        codec->damaged |= event->subject == NULL;
    }
}

void format_code_event_origin(struct codec *codec, struct event *event)
{
    codec_integer(codec, &event->sequence);
    codec_fixed(codec, &event->token);
    codec_integer(codec, &event->at_ms);
}

void format_code_event(struct codec *codec, struct event *event)
{
    event->type = codec_choice(codec, event->type, EVENT_TYPE_COUNT);
    codec_text(codec, &event->topic);
    codec_text(codec, &event->snapshot);
}

/* A key is one letter and the record's id. A buyer's purchases and usages share a letter, so
 * that an order's two writes land side by side; their ids cannot collide, since after the buyer one
 * has a number, whose first byte is 0, and the other a sale's id, which holds no NUL. */
static const struct layout {
    char letter;
    const char *name;
    void (*code)(struct codec *codec, void *record);
} layouts[RECORD_KIND_COUNT] = {
    [RECORD_STOCK] = {'k', "stock", code_stock},
    [RECORD_ADJUSTMENT] = {'a', "adjustment", code_adjustment},
    [RECORD_ORDER] = {'o', "order", code_order},
    [RECORD_PURCHASE] = {'b', "purchase", code_purchase},
    [RECORD_TRANSACTION] = {'x', "transaction", code_transaction},
    [RECORD_REFUND] = {'r', "refund", code_refund},
    [RECORD_TASK] = {'t', "task", code_task},
    [RECORD_SALE] = {'s', "sale", code_sale},
    [RECORD_SALE_DETAILS] = {'v', "display", code_details},
    [RECORD_SLOT] = {'w', "slot", code_slot},
    [RECORD_USAGE] = {'b', "allowance", code_usage},
    [RECORD_PAGE] = {'p', "page", code_page},
    [RECORD_DEADLINES] = {'d', "deadlines", code_pack},
    [RECORD_EVENTS] = {'e', "events", code_pack},
    [RECORD_SUBSCRIPTION] = {'u', "subscription", code_subscription},
    [RECORD_DEAD_LETTER] = {'l', "dead letter", code_dead_letter},
    [RECORD_TRADE] = {'n', "trade", code_trade},
    [RECORD_OP_QUEUE_ENTRY] = {'j', "agenda entry", code_nothing},
    [RECORD_NODE] = {'m', "node", code_node},
};

static int64_t code_version(struct codec *codec)
{
    codec->version = FORMAT_VERSION;
    codec_integer(codec, &codec->version);
    codec->damaged |= codec->version < 1 || codec->version > FORMAT_VERSION;
    return codec->version;
}

static void code_head(struct codec *codec, struct head *head)
{
    codec_integer(codec, &head->totals.orders_made);
    codec_integer(codec, &head->totals.tasks_made);
    codec_integer(codec, &head->totals.refunds_made);
    codec_integer(codec, &head->totals.orders_queued);
    codec_integer(codec, &head->totals.orders_pending);
    codec_integer(codec, &head->totals.orders_closing);
    codec_integer(codec, &head->totals.tasks_scheduled);
    codec_integer(codec, &head->totals.refunds_due);
    codec_integer(codec, &head->totals.refunds_processing);
    codec_integer(codec, &head->totals.refunds_failed);
    codec_integer(codec, &head->totals.events_made);
    codec_integer(codec, &head->totals.events_pruned);
    codec_integer(codec, &head->totals.subscriptions);
    codec_integer(codec, &head->oldest_event_at_ms);
    codec_integer(codec, &head->packs_made);

    unsigned lane_count = codec_choice(codec, LANE_COUNT, LANE_COUNT + 1);
    for (unsigned lane = 0; lane < lane_count; lane++) {
        codec_integer(codec, &head->lanes[lane].at_ms);
        codec_integer(codec, &head->lanes[lane].serial);
    }
    if (codec->version >= 2) {
        codec_integer(codec, &head->totals.refunds_stalled);
        codec_integer(codec, &head->totals.restored_orders);
        codec_integer(codec, &head->totals.restore_ends_at_ms);
        codec_integer(codec, &head->nodes);
        code_retention(codec, &head->retention);
        codec_integer(codec, &head->disagreements);
    }
}

void format_write_head(struct buffer *out, struct head *head)
{
    struct codec codec = {.out = out};

    code_version(&codec);
    code_head(&codec, head);
}

bool format_read_head(struct text value, struct head *head, struct error *error)
{
    struct codec codec = {.in = value};

    *head = (struct head){.oldest_event_at_ms = NEVER};
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        head->lanes[lane].at_ms = NEVER;
    }
    if (value.at == NULL) {
        return true;
    }
    if (text_equal(value, FORMAT_HEAD_UNFINISHED)) {
        return error_set(error, "a migration into the store has not finished: wait for it, or run "
                                "`lapse migrate` again");
    }
    int64_t version = code_version(&codec);
    if (version > FORMAT_VERSION) {
        return error_set(error,
                         "the store has format %lld, and this lapse reads up to format %d: "
                         "run the newer lapse that wrote it",
                         (long long)version, FORMAT_VERSION);
    }
    code_head(&codec, head);
    return codec_finished(&codec) || error_set(error, "the store's head is damaged");
}

struct text format_key(struct arena *arena, enum record_kind kind, struct text id)
{
    char *key = arena_alloc(arena, 1 + id.size);

    key[0] = layouts[kind].letter;
    memcpy(key + 1, id.at, id.size);
    return (struct text){key, 1 + id.size};
}

struct text format_id_of_key(struct text key)
{
    return text_after(key, 1);
}

enum record_kind format_kind_of_key(struct text key)
{
    enum record_kind kind = 0;

    while (kind < RECORD_KIND_COUNT && layouts[kind].letter != key.at[0]) {
        kind++;
    }
    text_split(&key, '\0');
    return kind == RECORD_PURCHASE && !text_take(&key, TEXT("\0")) ? RECORD_USAGE : kind;
}

const char *format_kind_name(enum record_kind kind)
{
    return layouts[kind].name;
}

void format_write(struct buffer *out, struct record *record)
{
    struct codec codec = {.out = out};

    code_version(&codec);
    layouts[record->kind].code(&codec, record);
}

/* In format 1, a person who marked a requested refund as failed thereby freed its amount, which the
 * shop may have refunded since. That is a write-off. Its events stay as they were told. */
static void upgrade_refund(struct refund *refund)
{
    if (refund->reason == REFUND_REQUESTED && refund->resolved_as == REFUND_FAILED) {
        refund->state = REFUND_WRITTEN_OFF;
        refund->resolved_as = REFUND_WRITTEN_OFF;
    }
}

bool format_read(struct text value, struct record *record, struct arena *arena, struct error *error)
{
    struct codec codec = {.in = value, .arena = arena};

    code_version(&codec);
    layouts[record->kind].code(&codec, record);
    if (codec.version < 2 && record->kind == RECORD_REFUND) {
        upgrade_refund((struct refund *)record);
    }
    return codec_finished(&codec) || error_set(error, "the stored %s \"%.*s\" is damaged",
                                               layouts[record->kind].name, TEXT_ARGS(record->id));
}

/* Write a record that belongs to a snapshot, or read one. Returns it either way. */
static void *code_part(struct codec *codec, enum record_kind kind, void *part)
{
    INVARIANT(part != NULL || codec->out == NULL);
    struct record *record = codec->out ? part : arena_alloc(codec->arena, kinds[kind].size);

    record->kind = kind;
    codec_text(codec, &record->id);
    layouts[kind].code(codec, record);
    return record;
}

static void code_gathered(struct codec *codec, struct record *record)
{
    if (record->kind == RECORD_ORDER) {
        struct order *order = (struct order *)record;
        for (size_t i = 0; i < order->refunds.count; i++) {
            struct refund_link *link = &order->refunds.at[i];
            link->refund = code_part(codec, RECORD_REFUND, link->refund);
        }
    } else if (record->kind == RECORD_SALE) {
        struct sale *sale = (struct sale *)record;
        sale->details = code_part(codec, RECORD_SALE_DETAILS, sale->details);
    } else if (record->kind == RECORD_STOCK) {
        struct stock *stock = (struct stock *)record;
        if (codec_choice(codec, stock->adjustment != NULL, 2)) {
            stock->adjustment = code_part(codec, RECORD_ADJUSTMENT, stock->adjustment);
        }
    }
}

#define SUBJECT_KINDS                                                                              \
    (1U << RECORD_STOCK | 1U << RECORD_ORDER | 1U << RECORD_REFUND | 1U << RECORD_TASK |           \
     1U << RECORD_SALE)

static struct record *code_snapshot(struct codec *codec, struct record *record)
{
    code_version(codec);
    enum record_kind kind = codec_choice(codec, record ? record->kind : 0, RECORD_KIND_COUNT);
    if (!(SUBJECT_KINDS >> kind & 1)) {
        codec->damaged = true;
        return NULL;
    }
    record = code_part(codec, kind, record);
    code_gathered(codec, record);
    return record;
}

void format_write_snapshot(struct buffer *out, struct record *record)
{
    code_snapshot(&(struct codec){.out = out}, record);
}

struct record *format_read_snapshot(struct text bytes, struct arena *arena)
{
    struct codec codec = {.in = bytes, .arena = arena};
    struct record *record = code_snapshot(&codec, NULL);

    return codec_finished(&codec) ? record : NULL;
}
