/* The table of routes. A test holds it against the OpenAPI file. */
#ifndef LAPSE_API_ROUTES_H
#define LAPSE_API_ROUTES_H

#include "api/call.h"

struct route {
    const char *method;
    const char *pattern;
    enum role role;
    const struct endpoint *endpoint;
};

/* NULL if there is none. What stands for each {name} goes to `values`, still encoded. */
const struct route *routes_find(struct text method, struct text path,
                                struct text values[PATH_VALUES_MAX]);

/* The methods that a path takes, as for an Allow header; empty if there is no such path. */
struct text routes_methods(struct text path, struct arena *arena);

extern const struct endpoint api_stock_put, api_stock_adjust, api_stock_get, api_stock_list;
extern const struct endpoint api_order_place, api_order_get, api_order_list, api_order_pay,
    api_order_cancel, api_order_extend;
extern const struct endpoint api_refund_request, api_refund_get, api_refund_list,
    api_refund_resolve, api_refund_retry, api_refund_stop;
extern const struct endpoint api_sale_put, api_sale_get, api_sale_list, api_sale_pause,
    api_sale_resume, api_sale_end, api_sale_buyer;
extern const struct endpoint api_task_put, api_task_get, api_task_list, api_task_reschedule,
    api_task_cancel;
extern const struct endpoint api_subscription_put, api_subscription_get, api_subscription_delete,
    api_subscription_list, api_subscription_dead, api_subscription_replay, api_subscription_rewind,
    api_subscription_pause, api_subscription_resume;
extern const struct endpoint api_worker_pull, api_worker_ack, api_worker_nack, api_worker_extend;
extern const struct endpoint api_trade_open, api_notice, api_sandbox_page;
extern const struct endpoint api_event_list, api_batch, api_checkpoint;
extern const struct endpoint api_namespace_get, api_namespace_end_restore;
extern const struct endpoint api_health, api_readiness, api_metrics, api_openapi;
extern const struct endpoint api_identity, api_console_page, api_console_file;

/* WAITING while the order is in `*while_state`, which if absent becomes the state it is in now. */
enum outcome api_order_wait(const struct record *order, int64_t *while_state);

#endif
