#include "core/event.h"

const char *const event_type_names[EVENT_TYPE_COUNT + 1] = {
    [EVENT_ORDER_QUEUED] = "order.queued",
    [EVENT_ORDER_CREATED] = "order.created",
    [EVENT_ORDER_EXTENDED] = "order.extended",
    [EVENT_ORDER_CLOSING] = "order.closing",
    [EVENT_ORDER_PAID] = "order.paid",
    [EVENT_ORDER_EXPIRED] = "order.expired",
    [EVENT_ORDER_CANCELLED] = "order.cancelled",
    [EVENT_ORDER_FAILED] = "order.failed",
    [EVENT_TASK_DUE] = "task.due",
    [EVENT_STOCK_CHANGED] = "stock.changed",
    [EVENT_SALE_STARTED] = "sale.started",
    [EVENT_SALE_ENDED] = "sale.ended",
    [EVENT_REFUND_DUE] = "refund.due",
    [EVENT_REFUND_SUCCEEDED] = "refund.succeeded",
    [EVENT_REFUND_FAILED] = "refund.failed",
};

bool event_matches(const struct event *event, const struct event_filter *filter)
{
    bool topic_matches = filter->topics.count == 0;

    for (size_t i = 0; i < filter->topics.count; i++) {
        topic_matches |= text_equal(filter->topics.at[i], text_or(event->topic, TOPIC_DEFAULT));
    }
    return topic_matches && (filter->types == ABSENT || (filter->types >> event->type & 1));
}
