#include "call_types.h"

#include "audit.h"
#include "core/order/checkout.h"
#include "core/sale/sale_put.h"
#include "core/settlement/payment.h"
#include "sim_provider.h"
#include "workload.h"

#define SUBJECT TEXT_ARGS(call->subject)

/* Define run_RULE(), for a rule of the usual shape. */
#define ADAPT(rule)                                                                                \
    static enum outcome run_##rule(struct call *call, struct batch *batch)                         \
    {                                                                                              \
        return rule(&batch->txn, call->input, &call->verdict);                                     \
    }

ADAPT(stock_put)
ADAPT(stock_adjust)
ADAPT(sale_put)
ADAPT(checkout_place)
ADAPT(checkout_cancel)
ADAPT(checkout_extend)
ADAPT(payment_report)
ADAPT(refund_request)
ADAPT(refund_resolve)
ADAPT(task_put)
ADAPT(task_reschedule)

static bool succeeded(const struct call *call)
{
    return outcome_is_success(call->job.outcome);
}

/* A deadline that fires a millisecond early shows only to a request in that millisecond. */
static void ask_just_before(struct call *call, int64_t due_at_ms,
                            void (*ask)(struct sim *sim, void *call))
{
    struct sim *sim = call->sim;
    int64_t delay_ms = due_at_ms - sim_wall_ms(sim) - sim_between(sim, 2, 4);

    if (call->job.outcome == OUTCOME_CREATED && delay_ms > 0 && !sim->draining &&
        sim_one_in(sim, 3)) {
        sim_after(sim, delay_ms, ask, call);
    }
}

/* Stock and sales */

static void check_stock_put(struct call *call)
{
    const struct stock *stock = (const struct stock *)call->record;

    REQUIRE(!succeeded(call) || stock->available + stock->held + stock->allotted ==
                                    ((const struct stock_put *)call->input)->on_hand,
            "P2: %.*s has not what was counted", SUBJECT);
}

static void check_adjust(struct call *call)
{
    const struct audit *audit = call->sim->audit;
    const struct stock_adjust *adjust = call->input;
    bool applied = false;

    for (size_t i = 0; i < audit->adjustments.count; i++) {
        applied |= text_equal(audit->adjustments.at[i]->id, adjust->id) &&
                   audit->adjustments.at[i]->delta == adjust->delta;
    }
    REQUIRE(applied || !succeeded(call), "P1: an adjustment of %.*s is not applied", SUBJECT);
}

static enum outcome run_pause(struct call *call, struct batch *batch)
{
    return sale_pause(&batch->txn, call->subject, *(const bool *)call->input, &call->verdict);
}

static enum outcome run_end(struct call *call, struct batch *batch)
{
    return sale_end(&batch->txn, call->subject, &call->verdict);
}

const struct call_type stock_put_call = {"count", run_stock_put, .check = check_stock_put};
const struct call_type adjust_call = {"adjust", run_stock_adjust, .check = check_adjust};
const struct call_type sale_put_call = {"put sale", .decide = run_sale_put};
const struct call_type pause_call = {"pause", .decide = run_pause};
const struct call_type end_call = {"end", .decide = run_end};

/* Orders */

static const struct tracked_order *tracked_of(const struct call *call)
{
    return &call->sim->audit->orders[sim_number(call->subject)];
}

static const struct order *order_of(const struct call *call)
{
    return (const struct order *)call->record;
}

/* Whether the order was there when the call was decided. */
static bool existed(const struct call *call)
{
    return tracked_of(call)->exists && tracked_of(call)->first_event <= call->events_seen;
}

static void check_found(struct call *call)
{
    REQUIRE(existed(call) == (call->job.outcome != OUTCOME_NOT_FOUND),
            "P1: %s is wrong about whether %.*s exists", call->type->name, SUBJECT);
}

static void check_place(struct call *call)
{
    const struct order_input *place = call->input;
    enum outcome outcome = call->job.outcome;

    call->sim->counters->covered[COVER_PRICE_MISSING] += outcome == OUTCOME_PRICE_MISSING;
    REQUIRE(outcome != OUTCOME_PRICE_MISSING ||
                workload_intent(call->sim, call->subject)->lacks_price,
            "%.*s is refused for a price that it does not need", SUBJECT);
    if (!existed(call)) {
        REQUIRE(!succeeded(call) && outcome != OUTCOME_ID_CONFLICT, "P1: %.*s is not stored",
                SUBJECT);
    } else if (tracked_of(call)->placed->fingerprint == place->order.fingerprint) {
        REQUIRE(succeeded(call), "P5: a repeat of %.*s is refused", SUBJECT);
    } else {
        REQUIRE(outcome == OUTCOME_ID_CONFLICT, "P5: %.*s is taken with other content", SUBJECT);
    }
}

static void check_cancel(struct call *call)
{
    check_found(call);
    REQUIRE(call->job.outcome != OUTCOME_OK || order_of(call)->state > ORDER_PAID,
            "P1: %.*s is not closed by its cancelling", SUBJECT);
    if (((const struct checkout_cancel *)call->input)->if_paid == IF_PAID_REFUND &&
        succeeded(call)) {
        REQUIRE(call->job.outcome == OUTCOME_OK && tracked_of(call)->state != ORDER_PAID,
                "P7: %.*s can be paid, though its money was to be refunded", SUBJECT);
        call->sim->audit->orders[sim_number(call->subject)].refund_promised = true;
    }
}

static void check_extend(struct call *call)
{
    check_found(call);
    REQUIRE(!succeeded(call) || tracked_of(call)->expires_at_ms >=
                                    ((const struct checkout_extend *)call->input)->expires_at_ms,
            "P1: %.*s is not extended", SUBJECT);
}

static enum outcome run_read(struct call *call, struct batch *batch)
{
    return record_found(&batch->txn, record_open(&batch->txn, &order_kind, call->subject),
                        &call->verdict);
}

static enum outcome run_watch(struct call *call, struct batch *batch)
{
    enum outcome outcome = run_read(call, batch);
    const struct order *order = (const struct order *)call->verdict.record;

    return outcome == OUTCOME_OK && order->state == ORDER_PENDING ? OUTCOME_WAITING : outcome;
}

static void check_still_pending(struct call *call)
{
    REQUIRE(tracked_of(call)->state == ORDER_PENDING, "a long poll has missed a change of %.*s",
            SUBJECT);
}

static void read_order(struct sim *sim, void *placing)
{
    call_make(sim, &read_call, ((const struct call *)placing)->subject, NULL, 0);
}

static void probe_order_deadline(struct call *call)
{
    ask_just_before(call, succeeded(call) ? order_of(call)->expires_at_ms : 0, read_order);
}

const struct call_type place_call = {"place", run_checkout_place, .check = check_place,
                                     .then = probe_order_deadline};
const struct call_type cancel_call = {"cancel", run_checkout_cancel, .check = check_cancel,
                                      .urgent = true};
const struct call_type extend_call = {"extend", run_checkout_extend, .check = check_extend};
const struct call_type read_call = {"read", run_read, .check = check_found};
const struct call_type watch_call = {"watch", run_watch, .check = check_found,
                                     .waiting = check_still_pending};

/* Money */

static void check_pay(struct call *call)
{
    const struct payment_report *report = call->input;
    const struct receipt *receipt = audit_receipt(call->sim->audit, report->transaction_id, false);
    enum outcome outcome = call->job.outcome;

    if (receipt == NULL || receipt->pruned) {
        receipt = audit_receipt(call->sim->audit, report->transaction_id, true);
    }
    check_found(call);
    if (outcome == OUTCOME_NOT_FOUND) {
        return;
    }
    if (outcome == OUTCOME_NOT_PENDING) {
        REQUIRE(((const struct order *)call->record)->state == ORDER_QUEUED,
                "P7: a payment for %.*s is put off, though it waits in no queue", SUBJECT);
        return;
    }
    REQUIRE(receipt != NULL && !receipt->pruned, "P7: a payment for %.*s is dropped", SUBJECT);
    enum outcome verdict = receipt->honoured ? OUTCOME_OK : OUTCOME_REFUND_DUE;
    REQUIRE(outcome ==
                (receipt->order == sim_number(call->subject) ? verdict : OUTCOME_ID_CONFLICT),
            "P7: a payment for %.*s is answered against its verdict", SUBJECT);
}

/* As in the API, each sending draws an id for the trade that it may have to make. */
static void prepare_trade(struct call *call)
{
    struct trade_call *input = call->input;
    struct provider *provider = sim_provider_at(call->sim, input->provider);

    input->request =
        (struct trade_request){&provider->policy, call->subject, .replaces = input->replaces,
                               .new_id = sim_provider_new_trade_id(call->sim, provider)};
    call->job.wait_ms = 2 * SECOND_MS;
    call->job.outcome_of_waiting = OUTCOME_PROVIDER_UNAVAILABLE;
}

static enum outcome run_open_trade(struct call *call, struct batch *batch)
{
    return trade_open(&batch->txn, &((struct trade_call *)call->input)->request, &call->verdict);
}

static void show_code(struct call *call)
{
    if (succeeded(call)) {
        sim_provider_show_code(call->sim,
                               text_of(((struct trade_call *)call->input)->request.followed));
    }
}

/* If two operators resolve one refund, the second is refused. */
static void check_resolve(struct call *call)
{
    const struct refund_resolve *resolve = call->input;
    const struct refund *refund = (const struct refund *)call->record;

    REQUIRE(!succeeded(call) ||
                (refund->state == resolve->state && text_equal(refund->resolved_by, resolve->by)),
            "P7: %.*s is not resolved as its caller is told", SUBJECT);
}

static enum outcome run_retry(struct call *call, struct batch *batch)
{
    return refund_retry(&batch->txn, call->subject, &call->verdict);
}

static enum outcome run_stop(struct call *call, struct batch *batch)
{
    return refund_stop(&batch->txn, call->subject, &call->verdict);
}

static void check_retry(struct call *call)
{
    REQUIRE(!succeeded(call) || ((const struct refund *)call->record)->state != REFUND_FAILED,
            "P7: %.*s is not retried", SUBJECT);
}

static void check_stop(struct call *call)
{
    REQUIRE(!succeeded(call) || ((const struct refund *)call->record)->state != REFUND_PROCESSING,
            "P7: %.*s is not stopped", SUBJECT);
}

const struct call_type pay_call = {"pay", run_payment_report, .check = check_pay, .urgent = true};
const struct call_type open_trade_call = {"open a trade for", run_open_trade,
                                          .prepare = prepare_trade, .then = show_code};
const struct call_type refund_call = {"refund", run_refund_request, .check = check_found};
const struct call_type resolve_call = {"resolve", run_refund_resolve, .check = check_resolve};
const struct call_type retry_call = {"retry", run_retry, .check = check_retry};
const struct call_type stop_call = {"stop", run_stop, .check = check_stop, .urgent = true};

/* Tasks */

static void check_task(struct call *call)
{
    const struct task_put *put = call->input;
    const struct task *task = (const struct task *)call->record;

    REQUIRE(task->state == TASK_CANCELLED ||
                succeeded(call) == (task->fingerprint == put->task.fingerprint),
            "P5: a repeat of %.*s gets the wrong answer", SUBJECT);
    REQUIRE(call->job.outcome != OUTCOME_CREATED ||
                task->due_at_ms == call->decided_at_ms + put->due_in_ms,
            "P3: %.*s is not due when it was asked to be", SUBJECT);
}

static void check_reschedule(struct call *call)
{
    REQUIRE(!succeeded(call) || ((const struct task *)call->record)->due_at_ms ==
                                    ((const struct task_reschedule *)call->input)->due_at_ms,
            "P3: %.*s is not rescheduled", SUBJECT);
}

static enum outcome run_task_cancel(struct call *call, struct batch *batch)
{
    return task_cancel(&batch->txn, call->subject, &call->verdict);
}

static void check_task_cancel(struct call *call)
{
    REQUIRE(!succeeded(call) ||
                call->sim->audit->tasks[sim_number(call->subject)].stored->state == TASK_CANCELLED,
            "P1: %.*s is not cancelled", SUBJECT);
}

static void put_task_again(struct sim *sim, void *subject)
{
    const struct call *call = subject;

    call_make(sim, &task_put_call, call->subject, call->input, sizeof(struct task_put));
}

static void probe_task_deadline(struct call *call)
{
    ask_just_before(call, ((const struct task *)call->record)->due_at_ms, put_task_again);
}

const struct call_type task_put_call = {"put task", run_task_put, .check = check_task,
                                        .then = probe_task_deadline};
const struct call_type reschedule_call = {"reschedule", run_task_reschedule,
                                          .check = check_reschedule};
const struct call_type task_cancel_call = {"cancel task", run_task_cancel,
                                           .check = check_task_cancel};
