#include "support/request.h"

#include <inttypes.h>

#include "base/invariant.h"

struct stock_put stock_of(const char *sku, int64_t on_hand)
{
    return (struct stock_put){
        .sku = text_of(sku),
        .on_hand = on_hand,
        .expected_on_hand = ABSENT,
        .as_of_sold = ABSENT,
        .price = PRICE,
        .tracked = ABSENT,
    };
}

void add_line(struct shop *shop, line_vector *lines, const char *sku, int64_t quantity)
{
    *ARENA_PUSH(&shop->arena, *lines) =
        (struct line){.sku = text_of(sku), .quantity = quantity, .price = ABSENT};
}

void add_item(struct shop *shop, struct sale_put *put, const char *sku, int64_t quantity)
{
    *ARENA_PUSH(&shop->arena, put->items) = (struct sale_put_item){
        .sku = text_of(sku), .quantity = quantity, .price = PRICE / 2, .limit_per_buyer = ABSENT};
}

struct order_input order_of(struct shop *shop, const char *id, const char *sku, int64_t quantity)
{
    struct order_input place = {
        .order.record.id = text_of(id),
        .expires_in_ms = HOLD_MS,
        .order.expires_at_ms = ABSENT,
        .order.amount = ABSENT,
    };

    if (sku != NULL) {
        add_line(shop, &place.order.lines, sku, quantity);
    }
    return place;
}

struct order_input sale_order_of(struct shop *shop, const char *id, const char *buyer,
                                 const char *sku, int64_t quantity)
{
    struct order_input place = order_of(shop, id, sku, quantity);

    place.order.sale_id = TEXT("sale");
    place.order.buyer = text_of(buyer);
    place.expires_in_ms = ABSENT;
    return place;
}

struct sale_put sale_put_of(struct shop *shop, const char *sku, int64_t quantity)
{
    struct sale_put put = {
        .fingerprint = (uint64_t)quantity,
        .id = TEXT("sale"),
        .starts_at_ms = SHOP_OPENS_AT_MS,
        .ends_at_ms = SHOP_OPENS_AT_MS + DAY_MS,
        .expires_in_ms = HOLD_MS,
        .limit_per_buyer = ABSENT,
        .max_open_per_buyer = ABSENT,
        .queue_limit = ABSENT,
    };

    if (sku != NULL) {
        add_item(shop, &put, sku, quantity);
    }
    return put;
}

struct task_put task_of(const char *id, int64_t due_in_ms)
{
    return (struct task_put){{.record.id = text_of(id), .due_at_ms = ABSENT}, due_in_ms};
}

struct listing_query query_of(int64_t limit)
{
    return (struct listing_query){.limit = limit,
                                  .state = ABSENT,
                                  .from_ms = ABSENT,
                                  .to_ms = ABSENT,
                                  .owed = ABSENT,
                                  .needs_attention = ABSENT};
}

/* Replies */

static void *keep_record(struct shop *shop, const struct record *record)
{
    struct buffer out = {0};

    if (record == NULL) {
        return NULL;
    }
    format_write_snapshot(&out, (struct record *)record);
    struct record *copy =
        format_read_snapshot(arena_copy(&shop->arena, buffer_text(&out)), &shop->arena);
    buffer_free(&out);
    assert_non_null(copy);
    return copy;
}

static struct verdict keep_verdict(struct shop *shop, struct verdict verdict)
{
    return (struct verdict){
        .record =
            keep_record(shop, verdict.record && verdict.record->exists ? verdict.record : NULL),
        .sku = arena_copy(&shop->arena, verdict.sku),
        .order = arena_copy(&shop->arena, verdict.order),
        .refund = keep_record(shop, (const struct record *)verdict.refund),
        .stock = keep_record(shop, (const struct record *)verdict.stock),
    };
}

static struct listing keep_listing(struct shop *shop, struct listing listing)
{
    struct listing copy = {.next = arena_copy(&shop->arena, listing.next)};

    copy.records.at = ARENA_NEW(&shop->arena, struct record *, listing.records.count);
    for (size_t i = 0; i < listing.records.count; i++) {
        copy.records.at[copy.records.count++] = keep_record(shop, listing.records.at[i]);
    }
    return copy;
}

static struct event_log_page keep_page(struct shop *shop, struct event_log_page page)
{
    struct event_log_page copy = {.next = page.next};

    for (size_t i = 0; i < page.events.count; i++) {
        struct event event = page.events.at[i];
        event.topic = arena_copy(&shop->arena, event.topic);
        event.subject = keep_record(shop, event.subject);
        event.snapshot = arena_copy(&shop->arena, event.snapshot);
        *ARENA_PUSH(&shop->arena, copy.events) = event;
    }
    return copy;
}

static void describe(struct job *job, struct batch *batch)
{
    struct request *request = OWNER_OF(job, struct request, job);

    request->verdict = keep_verdict(request->shop, request->verdict);
    request->listing = keep_listing(request->shop, request->listing);
    request->page = keep_page(request->shop, request->page);
    if (request->observe != NULL) {
        request->observe(request, batch);
    }
}

/* Asking */

static enum outcome decide(struct job *job, struct batch *batch)
{
    struct request *request = OWNER_OF(job, struct request, job);

    request->verdict = (struct verdict){0};
    return request->rule(request, batch);
}

struct request *ask(struct shop *shop,
                    enum outcome (*rule)(struct request *request, struct batch *batch),
                    const void *input, size_t input_size)
{
    struct request *request = ARENA_NEW(&shop->arena, struct request, 1);

    request->job.decide = decide;
    request->job.describe = describe;
    request->shop = shop;
    request->rule = rule;
    request->input = memcpy(arena_alloc(&shop->arena, input_size), input, input_size);
    shop_submit(shop, &request->job);
    return request;
}

/* Define run_RULE(), for a rule of the usual shape. */
#define ADAPT(rule)                                                                                \
    static enum outcome run_##rule(struct request *request, struct batch *batch)                   \
    {                                                                                              \
        return rule(&batch->txn, request->input, &request->verdict);                               \
    }

ADAPT(stock_put)
ADAPT(stock_adjust)
ADAPT(checkout_place)
ADAPT(checkout_cancel)
ADAPT(checkout_extend)
ADAPT(payment_report)
ADAPT(refund_request)
ADAPT(refund_resolve)
ADAPT(sale_put)
ADAPT(task_put)
ADAPT(task_reschedule)

struct request *ask_stock(struct shop *shop, struct stock_put put)
{
    return ask(shop, run_stock_put, &put, sizeof put);
}

struct request *ask_adjust(struct shop *shop, const char *sku, const char *id, int64_t delta)
{
    struct stock_adjust adjust = {.sku = text_of(sku), .id = text_of(id), .delta = delta};

    return ask(shop, run_stock_adjust, &adjust, sizeof adjust);
}

struct request *ask_order(struct shop *shop, struct order_input place)
{
    return ask(shop, run_checkout_place, &place, sizeof place);
}

struct request *ask_pay(struct shop *shop, const char *id, const char *transaction_id,
                        int64_t amount)
{
    struct payment_report report = {.order_id = text_of(id),
                                    .transaction_id = text_of(transaction_id),
                                    .amount = amount,
                                    .paid_at_ms = ABSENT};

    return ask(shop, run_payment_report, &report, sizeof report);
}

struct request *ask_cancel(struct shop *shop, const char *id)
{
    struct checkout_cancel cancel = {.id = text_of(id)};

    return ask(shop, run_checkout_cancel, &cancel, sizeof cancel);
}

struct request *ask_extend(struct shop *shop, const char *id, int64_t expires_at_ms)
{
    struct checkout_extend extend = {.id = text_of(id), .expires_at_ms = expires_at_ms};

    return ask(shop, run_checkout_extend, &extend, sizeof extend);
}

struct request *ask_refund(struct shop *shop, struct refund_request refund)
{
    return ask(shop, run_refund_request, &refund, sizeof refund);
}

struct request *ask_resolve(struct shop *shop, struct text id, enum refund_state state)
{
    struct refund_resolve resolve = {.id = id, .state = state, .expected_state = ABSENT};

    return ask(shop, run_refund_resolve, &resolve, sizeof resolve);
}

static enum outcome run_retry(struct request *request, struct batch *batch)
{
    return refund_retry(&batch->txn, *(const struct text *)request->input, &request->verdict);
}

struct request *ask_retry(struct shop *shop, struct text id)
{
    return ask(shop, run_retry, &id, sizeof id);
}

struct request *ask_sale_put(struct shop *shop, struct sale_put put)
{
    return ask(shop, run_sale_put, &put, sizeof put);
}

struct request *ask_task(struct shop *shop, struct task_put put)
{
    return ask(shop, run_task_put, &put, sizeof put);
}

struct request *ask_reschedule(struct shop *shop, const char *id, int64_t due_at_ms,
                               int64_t expected_due_at_ms)
{
    struct task_reschedule reschedule = {
        .id = text_of(id), .due_at_ms = due_at_ms, .expected_due_at_ms = expected_due_at_ms};

    return ask(shop, run_task_reschedule, &reschedule, sizeof reschedule);
}

/* The input of the rules that take little more than an id. */
struct target {
    struct text id;
    const struct kind *kind;
    enum order_state while_state;
    bool paused;
};

static enum outcome run_pause(struct request *request, struct batch *batch)
{
    const struct target *target = request->input;

    return sale_pause(&batch->txn, target->id, target->paused, &request->verdict);
}

struct request *ask_pause(struct shop *shop, const char *id, bool paused)
{
    struct target target = {.id = text_of(id), .paused = paused};

    return ask(shop, run_pause, &target, sizeof target);
}

static enum outcome run_end(struct request *request, struct batch *batch)
{
    const struct target *target = request->input;

    return sale_end(&batch->txn, target->id, &request->verdict);
}

struct request *ask_end(struct shop *shop, const char *id)
{
    struct target target = {.id = text_of(id)};

    return ask(shop, run_end, &target, sizeof target);
}

static enum outcome run_cancel_task(struct request *request, struct batch *batch)
{
    const struct target *target = request->input;

    return task_cancel(&batch->txn, target->id, &request->verdict);
}

struct request *ask_cancel_task(struct shop *shop, const char *id)
{
    struct target target = {.id = text_of(id)};

    return ask(shop, run_cancel_task, &target, sizeof target);
}

static enum outcome run_read(struct request *request, struct batch *batch)
{
    const struct target *target = request->input;
    const struct record *record = record_open(&batch->txn, target->kind, target->id);

    return record_found(&batch->txn, record, &request->verdict);
}

struct request *ask_read(struct shop *shop, const struct kind *kind, const char *id)
{
    struct target target = {.id = text_of(id), .kind = kind};

    return ask(shop, run_read, &target, sizeof target);
}

static enum outcome run_order_change(struct request *request, struct batch *batch)
{
    const struct target *target = request->input;
    enum outcome outcome = run_read(request, batch);
    const struct order *order = (const struct order *)request->verdict.record;

    return outcome == OUTCOME_OK && order->state == target->while_state ? OUTCOME_WAITING : outcome;
}

struct request *ask_order_change(struct shop *shop, const char *id, enum order_state state,
                                 int64_t wait_ms)
{
    struct target target = {.id = text_of(id), .kind = &order_kind, .while_state = state};
    struct request *request = ask(shop, run_order_change, &target, sizeof target);

    request->job.watch = target.id;
    request->job.wait_ms = wait_ms;
    return request;
}

struct list_input {
    listing_function *list;
    struct listing_query query;
};

static enum outcome run_list(struct request *request, struct batch *batch)
{
    const struct list_input *input = request->input;

    return input->list(batch, &input->query, &request->listing);
}

struct request *ask_list(struct shop *shop, listing_function *list, struct listing_query query)
{
    struct list_input input = {list, query};

    return ask(shop, run_list, &input, sizeof input);
}

static enum outcome run_events(struct request *request, struct batch *batch)
{
    enum outcome outcome = event_log_read(batch, request->input, &request->page);
    bool waits =
        outcome == OUTCOME_OK && request->page.events.count == 0 && request->job.wait_ms > 0;

    return waits ? OUTCOME_WAITING : outcome;
}

struct request *ask_events(struct shop *shop, int64_t after, int64_t limit)
{
    struct event_log_query query = {.after = after, .limit = limit, .filter = {.types = ABSENT}};

    return ask(shop, run_events, &query, sizeof query);
}

struct request *ask_next_event(struct shop *shop, int64_t after, int64_t wait_ms)
{
    struct request *request = ask_events(shop, after, 1);

    request->job.wait_ms = wait_ms;
    return request;
}

/* Answers */

bool is_answered(const struct request *request)
{
    return list_is_empty(&request->job.link);
}

enum outcome outcome_of(struct request *request)
{
    while (!is_answered(request)) {
        assert_true(shop_step(request->shop));
    }
    return request->job.outcome;
}

const char *code_of(struct request *request)
{
    enum outcome outcome = outcome_of(request);

    INVARIANT(outcome < OUTCOME_COUNT);
    return outcome_facts[outcome].code;
}

static const void *read_record(struct shop *shop, const struct kind *kind, const char *id)
{
    struct request *request = ask_read(shop, kind, id);

    assert_outcome(request, OK);
    return request->verdict.record;
}

const struct stock *read_stock(struct shop *shop, const char *sku)
{
    return read_record(shop, &stock_kind, sku);
}

const struct order *read_order(struct shop *shop, const char *id)
{
    return read_record(shop, &order_kind, id);
}

const struct sale *read_sale(struct shop *shop, const char *id)
{
    return read_record(shop, &sale_kind, id);
}

const struct task *read_task(struct shop *shop, const char *id)
{
    return read_record(shop, &task_kind, id);
}

const char *read_figures(struct shop *shop, const char *sku)
{
    const struct stock *stock = read_stock(shop, sku);

    return arena_format(&shop->arena, "%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64,
                        stock->available, stock->held, stock->allotted, stock->sold)
        .at;
}

int64_t count_events(struct shop *shop, enum event_type type)
{
    struct event_log_query query = {
        .after = ABSENT, .limit = INT64_MAX, .filter = {.types = INT64_C(1) << type}};
    struct event_log_page page = {0};
    struct batch batch;
    int64_t count = 0;

    shop_run(shop);
    shop_begin(shop, &batch);
    do {
        assert_int_equal(event_log_read(&batch, &query, &page), OUTCOME_OK);
        assert_false(batch.failed);
        count += (int64_t)page.events.count;
        query.after = page.next;
    } while (page.next < batch.txn.totals.events_made);
    batch_end(&batch);
    return count;
}
