#include "engine/render.h"

#include <inttypes.h>

#include "base/invariant.h"
#include "core/payment/qr.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"

static void json_name(struct buffer *out, const char *name)
{
    json_open(out, '"');
    buffer_add(out, text_of(name));
    json_close(out, '"');
}

void render_stock_figures(struct buffer *out, const struct stock *stock)
{
    json_count(json_key(out, "on_hand"), stock_on_hand(stock));
    json_count(json_key(out, "available"), stock->available);
    json_count(json_key(out, "held"), stock->held);
    json_count(json_key(out, "allotted"), stock->allotted);
    json_count(json_key(out, "sold"), stock->sold);
}

static void render_stock(struct buffer *out, const struct stock *stock)
{
    json_open(out, '{');
    json_string(json_key(out, "sku"), stock->record.id);
    json_string(json_key(out, "name"), stock->name);
    json_count(json_key(out, "price"), stock->price);
    render_stock_figures(out, stock);
    if (stock->adjustment != NULL) {
        json_open(json_key(out, "adjustment"), '{');
        json_string(json_key(out, "id"), stock->adjustment->id);
        json_integer(json_key(out, "delta"), stock->adjustment->delta);
        json_string(json_key(out, "reason"), stock->adjustment->reason);
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void render_lines(struct buffer *out, const line_vector *lines)
{
    json_open(out, '[');
    for (size_t i = 0; i < lines->count; i++) {
        json_open(out, '{');
        json_string(json_key(out, "sku"), lines->at[i].sku);
        json_count(json_key(out, "quantity"), lines->at[i].quantity);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void render_resolution(struct buffer *out, const struct refund *refund)
{
    json_name(json_key(out, "state"), refund_state_names[refund->state]);
    json_string(json_key(out, "note"), refund->note);
    json_time(json_key(out, "resolved_at"), refund->resolved_at_ms);
    json_string(json_key(out, "resolved_by"),
                refund->resolved_as == refund->state ? refund->resolved_by : TEXT_ABSENT);
}

static void render_refund(struct buffer *out, const struct refund *refund)
{
    json_open(out, '{');
    json_string(json_key(out, "id"), refund->record.id);
    json_string(json_key(out, "order"), refund->order_id);
    json_string(json_key(out, "provider"), refund->op.provider);
    json_string(json_key(out, "trade_id"), refund->trade_id);
    json_string(json_key(out, "transaction_id"), refund->transaction_id);
    json_string(json_key(out, "reference"), refund->reference);
    json_count(json_key(out, "amount"), refund->amount);
    json_string(json_key(out, "currency"), text_or(refund->currency, CURRENCY_DEFAULT));
    json_name(json_key(out, "reason"), refund_reason_names[refund->reason]);
    render_resolution(out, refund);
    json_boolean(json_key(out, "needs_attention"), refund_needs_attention(refund));
    json_string(json_key(out, "error"), refund->error);
    render_lines(json_key(out, "restock"), &refund->restock);
    json_time(json_key(out, "created_at"), refund->created_at_ms);
    json_close(out, '}');
}

static const char *payment_state_name(const struct order *order, const struct payment *payment)
{
    if (payment_is_awaited(payment)) {
        return order->state == ORDER_PENDING ? "open" : "closing";
    }
    if (payment->status == PAYMENT_CLOSED) {
        return "closed";
    }
    const struct refund *refund = payment_refund(order, payment);
    if (refund == NULL) {
        return "paid";
    }
    if (refund_is_owed(refund)) {
        return "refund_due";
    }
    return refund->state == REFUND_SUCCEEDED ? "refunded" : "written_off";
}

static void render_money(struct buffer *out, const struct order *order)
{
    json_count(json_key(out, "amount_refunded"), refund_amount_refunded(order));
    json_count(json_key(out, "amount_refundable"), refund_amount_refundable(order));
    json_open(json_key(out, "payments"), '[');
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        json_open(out, '{');
        json_string(json_key(out, "id"), text_or(payment->trade_id, payment->transaction_id));
        json_string(json_key(out, "provider"), payment->provider);
        json_string(json_key(out, "transaction_id"), payment->transaction_id);
        json_count(json_key(out, "amount"), payment->amount);
        json_name(json_key(out, "state"), payment_state_name(order, payment));
        json_time(json_key(out, "at"), payment->at_ms);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(json_key(out, "refunds"), '[');
    for (size_t i = 0; i < order->refunds.count; i++) {
        render_refund(out, order->refunds.at[i].refund);
    }
    json_close(out, ']');
}

/* When an order was made, paid and closed is all in its history. */
static void render_history(struct buffer *out, const struct order *order)
{
    const struct step *last = order_last_move(order);
    bool paid = order->state == ORDER_PAID, closed = !paid && !order_state_is_open(order->state);
    struct text reason = text_or(order->cancel_reason, text_of(order_cause_names[last->cause]));

    json_time(json_key(out, "created_at"), order->history.at[0].at_ms);
    json_time(json_key(out, "expires_at"), order->expires_at_ms);
    json_time(json_key(out, "paid_at"), paid ? last->at_ms : ABSENT);
    json_time(json_key(out, "closed_at"), closed ? last->at_ms : ABSENT);
    json_string(json_key(out, "close_reason"), closed ? reason : TEXT_ABSENT);
    json_open(json_key(out, "history"), '[');
    for (const struct step *step = order->history.at;
         step < order->history.at + order->history.count; step++) {
        json_open(out, '{');
        json_time(json_key(out, "at"), step->at_ms);
        json_name(json_key(out, "state"), order_state_names[step->state]);
        json_name(json_key(out, "cause"), order_cause_names[step->cause]);
        if (step->reason.at != NULL) {
            json_string(json_key(out, "reason"), step->reason);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void render_order(struct buffer *out, const struct order *order)
{
    json_open(out, '{');
    json_string(json_key(out, "id"), order->record.id);
    json_name(json_key(out, "state"), order_state_names[order->state]);
    json_string(json_key(out, "buyer"), order->buyer);
    render_lines(json_key(out, "items"), &order->lines);
    json_count(json_key(out, "amount"), order->amount);
    json_string(json_key(out, "currency"), text_or(order->currency, CURRENCY_DEFAULT));
    json_string(json_key(out, "sale"), order->sale_id);
    json_count(json_key(out, "position"), order->state == ORDER_QUEUED ? order->position : ABSENT);
    json_string(json_key(out, "topic"), text_or(order->topic, TOPIC_DEFAULT));
    json_raw(json_key(out, "data"), order->data);
    render_history(out, order);
    render_money(out, order);
    json_close(out, '}');
}

static void render_trade(struct buffer *out, const struct trade *trade)
{
    struct buffer svg = {0};

    qr_write_svg(&svg, trade->qr);
    json_open(out, '{');
    json_string(json_key(out, "id"), trade->record.id);
    json_string(json_key(out, "provider"), trade->op.provider);
    json_string(json_key(out, "order"), trade->order_id);
    json_count(json_key(out, "amount"), trade->amount);
    json_string(json_key(out, "currency"), trade->currency);
    json_time(json_key(out, "expires_at"), trade->expires_at_ms);
    json_string(json_key(out, "code_url"), trade->code_url);
    json_string(json_key(out, "qr_svg"), buffer_text(&svg));
    json_close(out, '}');
    buffer_free(&svg);
}

void render_duration(struct buffer *out, int64_t duration_ms)
{
    bool whole_seconds = duration_ms % 1000 == 0;

    json_open(out, '"');
    buffer_add_integer(out, whole_seconds ? duration_ms / 1000 : duration_ms);
    buffer_add(out, whole_seconds ? TEXT("s") : TEXT("ms"));
    json_close(out, '"');
}

static void render_sale_items(struct buffer *out, const struct sale *sale)
{
    json_open(out, '[');
    for (size_t i = 0; i < MIN(sale->items.count, sale->details->item_data.count); i++) {
        const struct sale_item *item = &sale->items.at[i];
        json_open(out, '{');
        json_string(json_key(out, "sku"), item->sku);
        json_count(json_key(out, "quantity"), item->quantity);
        json_count(json_key(out, "price"), item->price);
        json_count(json_key(out, "limit_per_buyer"), sale_limit_per_buyer(sale, item));
        json_count(json_key(out, "available"), item->available);
        json_count(json_key(out, "held"), item->held);
        json_count(json_key(out, "sold"), item->sold);
        json_count(json_key(out, "queued"), item->queue.units);
        json_raw(json_key(out, "data"), sale->details->item_data.at[i]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void render_sale(struct buffer *out, const struct sale *sale, int64_t now_ms)
{
    json_open(out, '{');
    json_string(json_key(out, "id"), sale->record.id);
    json_string(json_key(out, "name"), sale->details->name);
    json_name(json_key(out, "state"), sale_state_names[sale_state(sale)]);
    json_time(json_key(out, "now"), now_ms);
    json_time(json_key(out, "starts_at"), sale->starts_at_ms);
    json_time(json_key(out, "ends_at"), sale->ends_at_ms);
    json_time(json_key(out, "ended_at"), sale->ended_at_ms);
    render_duration(json_key(out, "expires_in"), sale->expires_in_ms);
    json_count(json_key(out, "limit_per_buyer"), sale->limit_per_buyer);
    json_count(json_key(out, "max_open_per_buyer"), sale->max_open_per_buyer);
    json_count(json_key(out, "queue_limit"), sale->queue_limit);
    json_string(json_key(out, "topic"), text_or(sale->topic, TOPIC_DEFAULT));
    json_raw(json_key(out, "data"), sale->details->data);
    render_sale_items(json_key(out, "items"), sale);
    json_close(out, '}');
}

static void render_task(struct buffer *out, const struct task *task)
{
    json_open(out, '{');
    json_string(json_key(out, "id"), task->record.id);
    json_name(json_key(out, "state"), task_state_names[task->state]);
    json_string(json_key(out, "topic"), text_or(task->topic, TOPIC_DEFAULT));
    json_raw(json_key(out, "data"), task->data);
    json_time(json_key(out, "due_at"), task->due_at_ms);
    json_time(json_key(out, "fired_at"), task->state == TASK_FIRED ? task->closed_at_ms : ABSENT);
    json_close(out, '}');
}

void render_texts(struct buffer *out, const text_vector *texts)
{
    json_open(out, '[');
    for (size_t i = 0; i < texts->count; i++) {
        json_string(out, texts->at[i]);
    }
    json_close(out, ']');
}

void render_filter(struct buffer *out, const struct event_filter *filter)
{
    json_open(json_key(out, "types"), '[');
    for (size_t type = 0; type < EVENT_TYPE_COUNT && filter->types != ABSENT; type++) {
        if (filter->types >> type & 1) {
            json_name(out, event_type_names[type]);
        }
    }
    json_close(out, ']');
    render_texts(json_key(out, "topics"), &filter->topics);
}

static void render_subscription(struct buffer *out, const struct subscription *subscription)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), subscription->record.id);
    json_string(json_key(out, "target"), text_or(subscription->target, TEXT("pull")));
    render_filter(out, &subscription->filter);
    json_count(json_key(out, "max_attempts"), subscription->max_attempts);
    render_duration(json_key(out, "backoff"), subscription->backoff_ms);
    json_boolean(json_key(out, "paused"), subscription->paused);
    json_count(json_key(out, "cursor"), subscription_cursor_min(subscription));
    json_count(json_key(out, "lag"), subscription->lag);
    json_count(json_key(out, "in_flight"), (int64_t)subscription->window.count);
    json_count(json_key(out, "delivered"), subscription->delivered);
    json_count(json_key(out, "dead"), subscription->dead);
    json_boolean(json_key(out, "failing"), subscription->failing);
    json_string(json_key(out, "last_error"), subscription->last_error);
    json_time(json_key(out, "last_error_at"), subscription->last_error_at_ms);
    json_close(out, '}');
}

static void render_dead_letter(struct buffer *out, const struct dead_letter *letter,
                               struct text space)
{
    json_open(out, '{');
    json_count(json_key(out, "sequence"), letter->event.sequence);
    json_count(json_key(out, "attempts"), letter->attempts);
    json_string(json_key(out, "error"), letter->error);
    json_time(json_key(out, "dead_at"), letter->dead_at_ms);
    render_event(json_key(out, "event"), &letter->event, space);
    json_close(out, '}');
}

void render_record(struct buffer *out, const struct record *record, struct text space,
                   int64_t now_ms)
{
    switch (record->kind) {
    case RECORD_STOCK:
        render_stock(out, (const struct stock *)record);
        break;
    case RECORD_ORDER:
        render_order(out, (const struct order *)record);
        break;
    case RECORD_REFUND:
        render_refund(out, (const struct refund *)record);
        break;
    case RECORD_SALE:
        render_sale(out, (const struct sale *)record, now_ms);
        break;
    case RECORD_TRADE:
        render_trade(out, (const struct trade *)record);
        break;
    case RECORD_SUBSCRIPTION:
        render_subscription(out, (const struct subscription *)record);
        break;
    case RECORD_DEAD_LETTER:
        render_dead_letter(out, (const struct dead_letter *)record, space);
        break;
    default:
        INVARIANT(record->kind == RECORD_TASK);
        render_task(out, (const struct task *)record);
    }
}

void render_event_id(struct buffer *out, const struct event *event)
{
    buffer_add_hex(out, event->token);
    buffer_add_byte(out, '-');
    buffer_add_integer(out, event->sequence);
}

static void open_event(struct buffer *out, const struct event *event, struct text space)
{
    json_open(out, '{');
    json_name(json_key(out, "specversion"), "1.0");

    json_open(json_key(out, "id"), '"');
    render_event_id(out, event);
    json_close(out, '"');

    json_open(json_key(out, "source"), '"');
    buffer_add(out, TEXT("/lapse/"));
    buffer_add(out, space); /* A namespace's name needs no escaping. */
    json_close(out, '"');

    json_name(json_key(out, "type"), event_type_names[event->type]);
    json_string(json_key(out, "subject"), event->subject->id);
    json_time(json_key(out, "time"), event->at_ms);
}

static size_t close_event(struct buffer *out, const struct event *event, struct text space)
{
    json_string(json_key(out, "topic"), text_or(event->topic, TOPIC_DEFAULT));
    size_t data_at = json_key(out, "data")->size;
    render_record(out, event->subject, space, event->at_ms);
    json_close(out, '}');
    return data_at;
}

void render_event(struct buffer *out, const struct event *event, struct text space)
{
    open_event(out, event, space);
    json_count(json_key(out, "sequence"), event->sequence);
    close_event(out, event, space);
}

size_t render_cloud_event(struct buffer *out, const struct event *event, struct text space)
{
    open_event(out, event, space);
    buffer_format(json_key(out, "sequence"), "\"%020" PRId64 "\"", event->sequence);
    return close_event(out, event, space);
}
