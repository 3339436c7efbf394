/* The kinds of change that the event log records. */
#ifndef LAPSE_CORE_EVENT_H
#define LAPSE_CORE_EVENT_H

/* The numbers are stored: add at the end. */
enum event_type {
    EVENT_ORDER_QUEUED,
    EVENT_ORDER_CREATED,
    EVENT_ORDER_EXTENDED,
    EVENT_ORDER_CLOSING,
    EVENT_ORDER_PAID,
    EVENT_ORDER_EXPIRED,
    EVENT_ORDER_CANCELLED,
    EVENT_ORDER_FAILED,
    EVENT_TASK_DUE,
    EVENT_STOCK_CHANGED,
    EVENT_SALE_STARTED,
    EVENT_SALE_ENDED,
    EVENT_REFUND_DUE,
    EVENT_REFUND_SUCCEEDED,
    EVENT_REFUND_FAILED,
    EVENT_TYPE_COUNT
};

extern const char *const event_type_names[EVENT_TYPE_COUNT + 1];

#endif
