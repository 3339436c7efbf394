#include "workload.h"

#include "audit.h"
#include "call_types.h"
#include "core/order/checkout.h"
#include "core/sale/sale_put.h"
#include "core/settlement/payment.h"

#define AMOUNT       100
#define UNPRICED_SKU 0

#define SEND(type, subject, input) call_make(sim, &(type), subject, &(input), sizeof(input))

struct workload {
    struct order_intent intents[ORDERS_MAX];
    struct order_input places[ORDERS_MAX];
    int64_t orders, tasks, others; /* How many ids have been used. */
    int64_t starts_at_ms[SALES];
    int64_t gap_ms_max;
    int64_t *weights;
};

const struct order_intent *workload_intent(const struct sim *sim, struct text order_id)
{
    return &sim->workload->intents[sim_number(order_id)];
}

/* Times are mostly round, so that deadlines and requests often coincide. */
static int64_t some_ms(struct sim *sim, int64_t most_ms)
{
    int64_t ms = sim_between(sim, 0, most_ms);

    return sim_one_in(sim, 4) ? ms : ms / 100 * 100;
}

/* Usually one of the last few of `count`. */
static int64_t recent(struct sim *sim, int64_t count)
{
    return sim_between(sim, sim_one_in(sim, 6) ? 0 : MAX(count - 6, 0), MAX(count - 1, 0));
}

static struct text recent_order(struct sim *sim)
{
    return sim_id(sim, 'o', recent(sim, sim->workload->orders));
}

/* Stock and sales */

static void count_sku(struct sim *sim, int64_t sku)
{
    struct stock_put put = {sim_id(sim, 'k', sku), .on_hand = sim_between(sim, 10, 40),
                            .expected_on_hand = ABSENT, .as_of_sold = ABSENT,
                            .price = sku == UNPRICED_SKU ? ABSENT : AMOUNT};

    SEND(stock_put_call, put.sku, put);
}

static void recount(struct sim *sim)
{
    count_sku(sim, sim_below(sim, SKUS));
}

static void adjust(struct sim *sim)
{
    int64_t number = sim->workload->others++;
    struct stock_adjust adjust = {sim_id(sim, 'k', number % SKUS), sim_id(sim, 'a', number),
                                  .delta = sim_one_in(sim, 3) ? -2 : 3};

    SEND(adjust_call, adjust.sku, adjust);
}

static void put_sale(struct sim *sim, int64_t sale)
{
    struct sale_put put = {
        .fingerprint = (uint64_t)sim->workload->others++,
        .id = sim_id(sim, 's', sale),
        .topic = sale == 0 ? TEXT("flash") : TEXT_ABSENT,
        .starts_at_ms = sim->workload->starts_at_ms[sale],
        .ends_at_ms = sim_wall_ms(sim) + 3 * SECOND_MS + some_ms(sim, sim->plan.load_ms),
        .expires_in_ms = sim->plan.hold_ms,
        .limit_per_buyer = sim->plan.limit_per_buyer,
    };

    put.max_open_per_buyer = sim_one_in(sim, 3) ? 2 : ABSENT;
    put.queue_limit = sim_between(sim, 2, 12);
    for (int64_t sku = sale; sku < sale + 2; sku++) {
        *ARENA_PUSH(&sim->arena, put.items) =
            (struct sale_put_item){sim_id(sim, 'k', sku), .quantity = sim_between(sim, 1, 6),
                                   .price = AMOUNT, .limit_per_buyer = ABSENT};
    }
    SEND(sale_put_call, put.id, put);
}

static void edit_sale(struct sim *sim)
{
    put_sale(sim, sim_below(sim, SALES));
}

static void pause_or_end_sale(struct sim *sim)
{
    struct text id = sim_id(sim, 's', sim_below(sim, SALES));
    bool paused = sim_one_in(sim, 3);

    call_make(sim, sim_one_in(sim, 10) ? &end_call : &pause_call, id, &paused, sizeof paused);
}

/* Orders */

static void add_line(struct sim *sim, struct order_input *place, struct order_intent *intent,
                     int64_t sku)
{
    int64_t quantity = sim_one_in(sim, 3) ? 2 : 1;

    *ARENA_PUSH(&sim->arena, place->order.lines) =
        (struct line){sim_id(sim, 'k', sku), .quantity = quantity};
    intent->units[sku] += quantity;
}

static void choose_in_sale(struct sim *sim, struct order_input *place, struct order_intent *intent)
{
    int64_t sale = sim_one_in(sim, 4);

    place->order.sale_id = sim_id(sim, 's', sale);
    place->order.buyer = sim_id(sim, 'u', sim_below(sim, BUYERS));
    place->queue = !sim_one_in(sim, 4);
    intent->hold_ms = sim->plan.hold_ms;
    add_line(sim, place, intent, sale + sim_one_in(sim, 4));
    if (!place->queue && sim_one_in(sim, 2)) {
        add_line(sim, place, intent, sale + 1);
    }
}

static void choose_outside_sale(struct sim *sim, struct order_input *place,
                                struct order_intent *intent)
{
    place->expires_in_ms = intent->hold_ms = some_ms(sim, 2 * sim->plan.hold_ms);
    for (int64_t left = sim_below(sim, 4); left > 0; left--) {
        add_line(sim, place, intent, sim_below(sim, SKUS));
    }
    bool has_price = intent->units[UNPRICED_SKU + 1] > 0;
    place->order.amount = has_price && sim_one_in(sim, 4) ? ABSENT : AMOUNT;
    intent->lacks_price = place->order.amount == ABSENT && intent->units[UNPRICED_SKU] > 0;
}

static void open_trade_for(struct sim *sim, void *subject)
{
    struct text id = ((const struct order_input *)subject)->order.record.id;
    const struct order *order = sim->audit->orders[sim_number(id)].stored;
    struct trade_call input = {.provider = (size_t)sim_below(sim, PROVIDERS)};

    if (order != NULL && order->payments.count > 0 && sim_one_in(sim, 2)) {
        input.replaces = order->payments.at[order->payments.count - 1].trade_id;
    }
    SEND(open_trade_call, id, input);
}

static void place_again(struct sim *sim)
{
    if (sim->workload->orders > 0) {
        struct order_input place = sim->workload->places[recent(sim, sim->workload->orders)];
        place.order.fingerprint += sim_one_in(sim, 2);
        SEND(place_call, place.order.record.id, place);
    }
}

static void place(struct sim *sim)
{
    struct workload *workload = sim->workload;

    if (workload->orders == ORDERS_MAX) {
        return;
    }
    struct order_intent *intent = &workload->intents[workload->orders];
    struct order_input *place = &workload->places[workload->orders];
    intent->grace_ms = sim_one_in(sim, 4) ? some_ms(sim, SECOND_MS) : 0;
    *place = (struct order_input){
        .order.record.id = sim_id(sim, 'o', workload->orders++),
        .expires_in_ms = ABSENT,
        .order.expires_at_ms = ABSENT,
        .order.grace_ms = intent->grace_ms,
        .order.amount = ABSENT,
        .order.late_payment = (enum late_payment)sim_below(sim, LATE_PAYMENT_COUNT),
    };
    (sim_one_in(sim, 2) ? choose_in_sale : choose_outside_sale)(sim, place, intent);
    SEND(place_call, place->order.record.id, *place);
    if (sim_one_in(sim, 3)) {
        sim_after(sim, sim_between(sim, 5, 200), open_trade_for, place);
    }
}

static void read_or_watch(struct sim *sim)
{
    struct text id = recent_order(sim);

    call_make(sim, sim_one_in(sim, 2) ? &read_call : &watch_call, id, NULL, 0)->wait_ms = 3000;
}

static void cancel(struct sim *sim)
{
    struct checkout_cancel cancel = {recent_order(sim), .reason = TEXT("fraud")};
    struct order_intent *intent = &sim->workload->intents[sim_number(cancel.id)];

    cancel.if_paid = sim_one_in(sim, 3) ? IF_PAID_REFUND : IF_PAID_KEEP;
    intent->cancelled = true;
    intent->cancelled_at_once |= cancel.if_paid == IF_PAID_REFUND;
    SEND(cancel_call, cancel.id, cancel);
}

static void extend(struct sim *sim)
{
    struct checkout_extend extend = {.id = recent_order(sim)};

    extend.expires_at_ms = sim_wall_ms(sim) + some_ms(sim, 3 * sim->plan.hold_ms);
    SEND(extend_call, extend.id, extend);
}

/* Money */

static void pay(struct sim *sim)
{
    struct payment_report report = {.order_id = recent_order(sim)};
    int64_t number =
        sim_one_in(sim, 10) ? recent(sim, sim->workload->others) : sim->workload->others++;

    report.transaction_id = sim_id(sim, 'x', number);
    report.amount = number % 10 == 0 ? 1 : ABSENT;
    if (sim->audit->trades.count > 0 && sim_one_in(sim, 8)) {
        /* The id that a provider has given, or will give, to another order's money. */
        number = recent(sim, (int64_t)sim->audit->trades.count);
        const struct trade *trade = sim->audit->trades.at[number].stored;
        if (trade != NULL && !text_equal(trade->order_id, report.order_id)) {
            report.transaction_id = sim_id(sim, 'p', number);
            report.amount = ABSENT;
        }
    }
    SEND(pay_call, report.order_id, report);
}

static void open_trade(struct sim *sim)
{
    if (sim->workload->orders > 0) {
        open_trade_for(sim, &sim->workload->places[recent(sim, sim->workload->orders)]);
    }
}

static void refund(struct sim *sim)
{
    int64_t order = sim_below(sim, MAX(sim->workload->orders, 1)), sku = sim_below(sim, SKUS);

    /* A shop refunds what it knows to be paid. */
    while (order > 0 && sim->audit->orders[order].state != ORDER_PAID) {
        order--;
    }
    struct refund_request request = {.order_id = sim_id(sim, 'o', order),
                                     .id = sim_id(sim, 'r', sim->workload->others++),
                                     .amount = sim_below(sim, 5) * AMOUNT / 4};
    if (request.amount == 0 || sim->workload->intents[order].units[sku] > 0) {
        *ARENA_PUSH(&sim->arena, request.restock) =
            (struct line){sim_id(sim, 'k', sku), .quantity = 1};
    }
    SEND(refund_call, request.order_id, request);
}

static void act_on_refund(struct sim *sim, struct tracked_refund *refund)
{
    static const enum refund_state outcomes[] = {REFUND_SUCCEEDED, REFUND_FAILED,
                                                 REFUND_WRITTEN_OFF};
    struct refund_resolve resolve = {refund->latest->record.id, .expected_state = ABSENT};

    if (refund->latest->state == REFUND_PROCESSING && sim_one_in(sim, 2)) {
        refund->stop_asked = true;
        call_make(sim, &stop_call, resolve.id, NULL, 0);
    } else if (sim_one_in(sim, 2)) {
        call_make(sim, &retry_call, resolve.id, NULL, 0);
    } else {
        resolve.state = outcomes[sim_below(sim, COUNT_OF(outcomes))];
        resolve.by = sim_id(sim, 'u', sim_below(sim, 2));
        SEND(resolve_call, resolve.id, resolve);
    }
}

/* Operators act on the refunds that are owed, also while draining, and sometimes two on the same
 * one. */
static void resolve_refunds(struct sim *sim, void *subject)
{
    for (size_t i = 0; i < sim->audit->refunds.count; i++) {
        while (audit_is_owed(sim->audit->refunds.at[i].latest) && sim_one_in(sim, 3)) {
            act_on_refund(sim, &sim->audit->refunds.at[i]);
        }
    }
    sim_after(sim, 2 * SECOND_MS, resolve_refunds, subject);
}

/* Tasks */

static void put_task(struct sim *sim)
{
    struct workload *workload = sim->workload;
    bool fresh = workload->tasks < TASKS_MAX && !sim_one_in(sim, 5);
    struct task_put put = {.task.record.id = sim_id(
                               sim, 'd', fresh ? workload->tasks++ : recent(sim, workload->tasks)),
                           .task.due_at_ms = ABSENT};

    put.due_in_ms = some_ms(sim, 5 * SECOND_MS);
    put.task.fingerprint = (uint64_t)put.due_in_ms;
    SEND(task_put_call, put.task.record.id, put);
}

static void change_task(struct sim *sim)
{
    struct task_reschedule reschedule = {sim_id(sim, 'd', recent(sim, sim->workload->tasks)),
                                         .expected_due_at_ms = ABSENT};

    reschedule.due_at_ms = sim_wall_ms(sim) + some_ms(sim, 5 * SECOND_MS) - SECOND_MS;
    call_make(sim, sim_one_in(sim, 3) ? &task_cancel_call : &reschedule_call, reschedule.id,
              &reschedule, sizeof reschedule);
}

/* The mix */

static const struct {
    void (*act)(struct sim *sim);
    int64_t weight; /* Each run has its own, of up to twice this. */
} acts[] = {
    {place, 40},        {place_again, 5},
    {read_or_watch, 8}, {cancel, 6},
    {extend, 4},        {pay, 12},
    {open_trade, 8},    {refund, 6},
    {put_task, 6},      {change_task, 4},
    {adjust, 3},        {recount, 1},
    {edit_sale, 3},     {pause_or_end_sale, 2},
};

static void act_in_a_burst(struct sim *sim, void *subject)
{
    const int64_t *weights = sim->workload->weights;

    for (int64_t left = sim_one_in(sim, 5) ? sim_between(sim, 2, 10) : 1; left > 0; left--) {
        size_t chosen = 0;
        for (int64_t draw = sim_below(sim, weights[COUNT_OF(acts)]); draw >= weights[chosen];) {
            draw -= weights[chosen++];
        }
        acts[chosen].act(sim);
    }
    if (!sim->draining) {
        sim_after(sim, some_ms(sim, sim->workload->gap_ms_max), act_in_a_burst, subject);
    }
}

static void open_sales(struct sim *sim, void *subject)
{
    for (int64_t sale = 0; sale < SALES; sale++) {
        sim->workload->starts_at_ms[sale] = sim_wall_ms(sim) + some_ms(sim, 2 * SECOND_MS);
        put_sale(sim, sale);
    }
    act_in_a_burst(sim, subject);
}

void workload_start(struct sim *sim)
{
    struct workload *workload = sim->workload = ARENA_NEW(&sim->arena, struct workload, 1);

    workload->gap_ms_max = sim->plan.load_ms / sim_between(sim, 20, 70);
    workload->weights = ARENA_NEW(&sim->arena, int64_t, COUNT_OF(acts) + 1); /* And their sum. */
    for (size_t i = 0; i < COUNT_OF(acts); i++) {
        workload->weights[i] = sim_between(sim, 1, 2 * acts[i].weight);
        workload->weights[COUNT_OF(acts)] += workload->weights[i];
    }
    for (int64_t sku = 0; sku < SKUS; sku++) {
        count_sku(sim, sku);
    }
    sim_after(sim, 100, open_sales, NULL);
    sim_after(sim, SECOND_MS, resolve_refunds, NULL);
}
