/* Requests to a shop. Each `ask_` function only submits one; looking at its answer runs the shop.
 * A request, and the copies of records in it, live as long as the shop. */
#ifndef LAPSE_SUPPORT_REQUEST_H
#define LAPSE_SUPPORT_REQUEST_H

#include "core/order/checkout.h"
#include "core/order/lifecycle.h"
#include "core/payment/transaction.h"
#include "core/sale/sale.h"
#include "core/sale/sale_put.h"
#include "core/settlement/payment.h"
#include "core/settlement/refund_admin.h"
#include "core/settlement/refund_request.h"
#include "core/stock/stock.h"
#include "core/task/task.h"
#include "engine/event_log.h"
#include "engine/listing.h"
#include "support/shop.h"

#define HOLD_MS (15 * MINUTE_MS) /* Of the orders and sales that are made here. */
#define PRICE   100

struct request {
    struct job job;
    struct shop *shop;
    enum outcome (*rule)(struct request *request, struct batch *batch);
    const void *input;

    /* If set, called straight after the decision, inside the batch. */
    void (*observe)(struct request *request, struct batch *batch);
    void *context;

    /* The reply. Of the verdict, only `record`, `sku`, `order`, `refund` and `stock` are kept. */
    struct verdict verdict;
    struct listing listing;
    struct event_log_page page;
};

/* Inputs, to adjust before asking. A NULL `sku` means no items. */
struct stock_put stock_of(const char *sku, int64_t on_hand);
struct order_input order_of(struct shop *shop, const char *id, const char *sku, int64_t quantity);
struct order_input sale_order_of(struct shop *shop, const char *id, const char *buyer,
                                 const char *sku, int64_t quantity); /* In the sale "sale". */
struct sale_put sale_put_of(struct shop *shop, const char *sku,
                            int64_t quantity); /* "sale", for a day. */
struct task_put task_of(const char *id, int64_t due_in_ms);
struct listing_query query_of(int64_t limit);
void add_line(struct shop *shop, line_vector *lines, const char *sku, int64_t quantity);
void add_item(struct shop *shop, struct sale_put *put, const char *sku, int64_t quantity);

/* Submit any rule. The request's `input` is a copy of this one. */
struct request *ask(struct shop *shop,
                    enum outcome (*rule)(struct request *request, struct batch *batch),
                    const void *input, size_t input_size);

struct request *ask_stock(struct shop *shop, struct stock_put put);
struct request *ask_adjust(struct shop *shop, const char *sku, const char *id, int64_t delta);
struct request *ask_order(struct shop *shop, struct order_input place);
struct request *ask_pay(struct shop *shop, const char *id, const char *transaction_id,
                        int64_t amount);
struct request *ask_cancel(struct shop *shop, const char *id);
struct request *ask_extend(struct shop *shop, const char *id, int64_t expires_at_ms);
struct request *ask_refund(struct shop *shop, struct refund_request refund);
struct request *ask_resolve(struct shop *shop, struct text id, enum refund_state state);
struct request *ask_retry(struct shop *shop, struct text id);
struct request *ask_sale_put(struct shop *shop, struct sale_put put);
struct request *ask_pause(struct shop *shop, const char *id, bool paused);
struct request *ask_end(struct shop *shop, const char *id);
struct request *ask_task(struct shop *shop, struct task_put put);
struct request *ask_reschedule(struct shop *shop, const char *id, int64_t due_at_ms,
                               int64_t expected_due_at_ms);
struct request *ask_cancel_task(struct shop *shop, const char *id);
struct request *ask_read(struct shop *shop, const struct kind *kind, const char *id);
struct request *ask_list(struct shop *shop, listing_function *list, struct listing_query query);
struct request *ask_events(struct shop *shop, int64_t after, int64_t limit);

/* Long polls: while an order stays in `state`, and until there is an event after `after`. */
struct request *ask_order_change(struct shop *shop, const char *id, enum order_state state,
                                 int64_t wait_ms);
struct request *ask_next_event(struct shop *shop, int64_t after, int64_t wait_ms);

bool is_answered(const struct request *request);

/* Run the shop until the request is answered, without letting time pass. */
enum outcome outcome_of(struct request *request);

/* The code of that outcome, which makes a better failure message than its number. */
const char *code_of(struct request *request);

#define assert_outcome(request, outcome)                                                           \
    assert_string_equal(code_of(request), outcome_facts[OUTCOME_##outcome].code)

/* Ask for a record that must exist. */
const struct stock *read_stock(struct shop *shop, const char *sku);
const struct order *read_order(struct shop *shop, const char *id);
const struct sale *read_sale(struct shop *shop, const char *id);
const struct task *read_task(struct shop *shop, const char *id);

/* Ask for "available/held/allotted/sold". */
const char *read_figures(struct shop *shop, const char *sku);

/* How many of the events that are kept have this type. */
int64_t count_events(struct shop *shop, enum event_type type);

#endif
