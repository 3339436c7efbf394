#include "crowd.h"

#include "audit.h"
#include "core/order/checkout.h"
#include "core/sale/sale_put.h"
#include "core/settlement/payment.h"
#include "verbs.h"

#define AMOUNT       100
#define UNPRICED_SKU 0

#define SEND(verb, subject, input) call_make(sim, &(verb), subject, &(input), sizeof(input))

struct crowd {
    struct wish wishes[ORDERS_MAX];
    struct order_input places[ORDERS_MAX];
    int64_t orders, tasks, others; /* How many ids have been used. */
    int64_t starts_at_ms[SALES];
    int64_t gap_ms_max;
    int64_t *weights;
};

const struct wish *crowd_wish(const struct sim *sim, struct text order_id)
{
    return &sim->crowd->wishes[sim_number(order_id)];
}

/* Times are mostly round, so that deadlines and requests often meet. */
static int64_t some_ms(struct sim *sim, int64_t most_ms)
{
    int64_t ms = sim_between(sim, 0, most_ms);

    return sim_one_in(sim, 4) ? ms : ms / 100 * 100;
}

/* One of the latest few, as a rule. */
static int64_t recent(struct sim *sim, int64_t count)
{
    return sim_between(sim, sim_one_in(sim, 6) ? 0 : MAX(count - 6, 0), MAX(count - 1, 0));
}

static struct text recent_order(struct sim *sim)
{
    return sim_id(sim, 'o', recent(sim, sim->crowd->orders));
}

/* Stock and sales */

static void count_sku(struct sim *sim, int64_t sku)
{
    struct stock_put put = {sim_id(sim, 'k', sku), .on_hand = sim_between(sim, 10, 40),
                            .expected_on_hand = ABSENT, .as_of_sold = ABSENT,
                            .price = sku == UNPRICED_SKU ? ABSENT : AMOUNT};

    SEND(verb_count, put.sku, put);
}

static void recount(struct sim *sim)
{
    count_sku(sim, sim_below(sim, SKUS));
}

static void adjust(struct sim *sim)
{
    int64_t number = sim->crowd->others++;
    struct stock_adjust adjust = {sim_id(sim, 'k', number % SKUS), sim_id(sim, 'a', number),
                                  .delta = sim_one_in(sim, 3) ? -2 : 3};

    SEND(verb_adjust, adjust.sku, adjust);
}

static void sale_put_sale(struct sim *sim, int64_t sale)
{
    struct sale_put put = {
        .fingerprint = (uint64_t)sim->crowd->others++,
        .id = sim_id(sim, 's', sale),
        .topic = sale == 0 ? TEXT("flash") : TEXT_ABSENT,
        .starts_at_ms = sim->crowd->starts_at_ms[sale],
        .ends_at_ms = sim_wall_ms(sim) + 3 * SECOND_MS + some_ms(sim, sim->plan.storm_ms),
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
    SEND(verb_sale_put, put.id, put);
}

static void put(struct sim *sim)
{
    sale_put_sale(sim, sim_below(sim, SALES));
}

static void steer_sale(struct sim *sim)
{
    struct text id = sim_id(sim, 's', sim_below(sim, SALES));
    bool paused = sim_one_in(sim, 3);

    call_make(sim, sim_one_in(sim, 10) ? &verb_end : &verb_pause, id, &paused, sizeof paused);
}

/* Orders */

static void add_line(struct sim *sim, struct order_input *place, struct wish *wish, int64_t sku)
{
    int64_t quantity = sim_one_in(sim, 3) ? 2 : 1;

    *ARENA_PUSH(&sim->arena, place->order.lines) =
        (struct line){sim_id(sim, 'k', sku), .quantity = quantity};
    wish->units[sku] += quantity;
}

static void choose_in_sale(struct sim *sim, struct order_input *place, struct wish *wish)
{
    int64_t sale = sim_one_in(sim, 4);

    place->order.sale_id = sim_id(sim, 's', sale);
    place->order.buyer = sim_id(sim, 'u', sim_below(sim, BUYERS));
    place->queue = !sim_one_in(sim, 4);
    wish->hold_ms = sim->plan.hold_ms;
    add_line(sim, place, wish, sale + sim_one_in(sim, 4));
    if (!place->queue && sim_one_in(sim, 2)) {
        add_line(sim, place, wish, sale + 1);
    }
}

static void choose_outside_sale(struct sim *sim, struct order_input *place, struct wish *wish)
{
    place->expires_in_ms = wish->hold_ms = some_ms(sim, 2 * sim->plan.hold_ms);
    for (int64_t left = sim_below(sim, 4); left > 0; left--) {
        add_line(sim, place, wish, sim_below(sim, SKUS));
    }
    bool has_price = wish->units[UNPRICED_SKU + 1] > 0;
    place->order.amount = has_price && sim_one_in(sim, 4) ? ABSENT : AMOUNT;
    wish->lacks_price = place->order.amount == ABSENT && wish->units[UNPRICED_SKU] > 0;
}

static void open_trade_for(struct sim *sim, void *subject)
{
    struct text id = ((const struct order_input *)subject)->order.record.id;
    const struct order *order = sim->audit->orders[sim_number(id)].stored;
    struct trade_call input = {.provider = (size_t)sim_below(sim, PROVIDERS)};

    if (order != NULL && order->payments.count > 0 && sim_one_in(sim, 2)) {
        input.replaces = order->payments.at[order->payments.count - 1].trade_id;
    }
    SEND(verb_open_trade, id, input);
}

static void place_again(struct sim *sim)
{
    if (sim->crowd->orders > 0) {
        struct order_input place = sim->crowd->places[recent(sim, sim->crowd->orders)];
        place.order.fingerprint += sim_one_in(sim, 2);
        SEND(verb_place, place.order.record.id, place);
    }
}

static void place(struct sim *sim)
{
    struct crowd *crowd = sim->crowd;

    if (crowd->orders == ORDERS_MAX) {
        return;
    }
    struct wish *wish = &crowd->wishes[crowd->orders];
    struct order_input *place = &crowd->places[crowd->orders];
    wish->grace_ms = sim_one_in(sim, 4) ? some_ms(sim, SECOND_MS) : 0;
    *place = (struct order_input){
        .order.record.id = sim_id(sim, 'o', crowd->orders++),
        .expires_in_ms = ABSENT,
        .order.expires_at_ms = ABSENT,
        .order.grace_ms = wish->grace_ms,
        .order.amount = ABSENT,
        .order.late_payment = (enum late_payment)sim_below(sim, LATE_PAYMENT_COUNT),
    };
    (sim_one_in(sim, 2) ? choose_in_sale : choose_outside_sale)(sim, place, wish);
    SEND(verb_place, place->order.record.id, *place);
    if (sim_one_in(sim, 3)) {
        sim_after(sim, sim_between(sim, 5, 200), open_trade_for, place);
    }
}

static void look(struct sim *sim)
{
    struct text id = recent_order(sim);

    call_make(sim, sim_one_in(sim, 2) ? &verb_read : &verb_watch, id, NULL, 0)->wait_ms = 3000;
}

static void cancel(struct sim *sim)
{
    struct checkout_cancel cancel = {recent_order(sim), .reason = TEXT("fraud")};
    struct wish *wish = &sim->crowd->wishes[sim_number(cancel.id)];

    cancel.if_paid = sim_one_in(sim, 3) ? IF_PAID_REFUND : IF_PAID_KEEP;
    wish->cancelled = true;
    wish->cancelled_at_once |= cancel.if_paid == IF_PAID_REFUND;
    SEND(verb_cancel, cancel.id, cancel);
}

static void extend(struct sim *sim)
{
    struct checkout_extend extend = {.id = recent_order(sim)};

    extend.expires_at_ms = sim_wall_ms(sim) + some_ms(sim, 3 * sim->plan.hold_ms);
    SEND(verb_extend, extend.id, extend);
}

/* Money */

static void pay(struct sim *sim)
{
    struct payment_report report = {.order_id = recent_order(sim)};
    int64_t number = sim_one_in(sim, 10) ? recent(sim, sim->crowd->others) : sim->crowd->others++;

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
    SEND(verb_pay, report.order_id, report);
}

static void open_trade(struct sim *sim)
{
    if (sim->crowd->orders > 0) {
        open_trade_for(sim, &sim->crowd->places[recent(sim, sim->crowd->orders)]);
    }
}

static void refund(struct sim *sim)
{
    int64_t order = sim_below(sim, MAX(sim->crowd->orders, 1)), sku = sim_below(sim, SKUS);

    /* A shop refunds what it knows to be paid. */
    while (order > 0 && sim->audit->orders[order].state != ORDER_PAID) {
        order--;
    }
    struct refund_request request = {.order_id = sim_id(sim, 'o', order),
                                     .id = sim_id(sim, 'r', sim->crowd->others++),
                                     .amount = sim_below(sim, 5) * AMOUNT / 4};
    if (request.amount == 0 || sim->crowd->wishes[order].units[sku] > 0) {
        *ARENA_PUSH(&sim->arena, request.restock) =
            (struct line){sim_id(sim, 'k', sku), .quantity = 1};
    }
    SEND(verb_refund, request.order_id, request);
}

static void attend_to(struct sim *sim, struct told_refund *refund)
{
    static const enum refund_state outcomes[] = {REFUND_SUCCEEDED, REFUND_FAILED,
                                                 REFUND_WRITTEN_OFF};
    struct refund_resolve resolve = {refund->told->record.id, .expected_state = ABSENT};

    if (refund->told->state == REFUND_PROCESSING && sim_one_in(sim, 2)) {
        refund->stop_asked = true;
        call_make(sim, &verb_stop, resolve.id, NULL, 0);
    } else if (sim_one_in(sim, 2)) {
        call_make(sim, &verb_retry, resolve.id, NULL, 0);
    } else {
        resolve.state = outcomes[sim_below(sim, COUNT_OF(outcomes))];
        resolve.by = sim_id(sim, 'u', sim_below(sim, 2));
        SEND(verb_resolve, resolve.id, resolve);
    }
}

/* Operators go through the refunds that are owed, in the calm too, and now and then two meet. */
static void resolve_refunds(struct sim *sim, void *subject)
{
    for (size_t i = 0; i < sim->audit->refunds.count; i++) {
        while (audit_is_owed(sim->audit->refunds.at[i].told) && sim_one_in(sim, 3)) {
            attend_to(sim, &sim->audit->refunds.at[i]);
        }
    }
    sim_after(sim, 2 * SECOND_MS, resolve_refunds, subject);
}

/* Tasks */

static void put_task(struct sim *sim)
{
    struct crowd *crowd = sim->crowd;
    bool fresh = crowd->tasks < TASKS_MAX && !sim_one_in(sim, 5);
    struct task_put put = {.task.record.id =
                               sim_id(sim, 'd', fresh ? crowd->tasks++ : recent(sim, crowd->tasks)),
                           .task.due_at_ms = ABSENT};

    put.due_in_ms = some_ms(sim, 5 * SECOND_MS);
    put.task.fingerprint = (uint64_t)put.due_in_ms;
    SEND(verb_task, put.task.record.id, put);
}

static void change_task(struct sim *sim)
{
    struct task_reschedule reschedule = {sim_id(sim, 'd', recent(sim, sim->crowd->tasks)),
                                         .expected_due_at_ms = ABSENT};

    reschedule.due_at_ms = sim_wall_ms(sim) + some_ms(sim, 5 * SECOND_MS) - SECOND_MS;
    call_make(sim, sim_one_in(sim, 3) ? &verb_drop : &verb_reschedule, reschedule.id, &reschedule,
              sizeof reschedule);
}

/* The mix */

static const struct {
    void (*act)(struct sim *sim);
    int64_t weight; /* Each run has its own, of up to twice this. */
} acts[] = {
    {place, 40}, {place_again, 5}, {look, 8},   {cancel, 6},     {extend, 4},
    {pay, 12},   {open_trade, 8},  {refund, 6}, {put_task, 6},   {change_task, 4},
    {adjust, 3}, {recount, 1},     {put, 3},    {steer_sale, 2},
};

static void act_in_a_burst(struct sim *sim, void *subject)
{
    const int64_t *weights = sim->crowd->weights;

    for (int64_t left = sim_one_in(sim, 5) ? sim_between(sim, 2, 10) : 1; left > 0; left--) {
        size_t chosen = 0;
        for (int64_t draw = sim_below(sim, weights[COUNT_OF(acts)]); draw >= weights[chosen];) {
            draw -= weights[chosen++];
        }
        acts[chosen].act(sim);
    }
    if (!sim->calm) {
        sim_after(sim, some_ms(sim, sim->crowd->gap_ms_max), act_in_a_burst, subject);
    }
}

static void open_sales(struct sim *sim, void *subject)
{
    for (int64_t sale = 0; sale < SALES; sale++) {
        sim->crowd->starts_at_ms[sale] = sim_wall_ms(sim) + some_ms(sim, 2 * SECOND_MS);
        sale_put_sale(sim, sale);
    }
    act_in_a_burst(sim, subject);
}

void crowd_start(struct sim *sim)
{
    struct crowd *crowd = sim->crowd = ARENA_NEW(&sim->arena, struct crowd, 1);

    crowd->gap_ms_max = sim->plan.storm_ms / sim_between(sim, 20, 70);
    crowd->weights = ARENA_NEW(&sim->arena, int64_t, COUNT_OF(acts) + 1); /* And their sum. */
    for (size_t i = 0; i < COUNT_OF(acts); i++) {
        crowd->weights[i] = sim_between(sim, 1, 2 * acts[i].weight);
        crowd->weights[COUNT_OF(acts)] += crowd->weights[i];
    }
    for (int64_t sku = 0; sku < SKUS; sku++) {
        count_sku(sim, sku);
    }
    sim_after(sim, 100, open_sales, NULL);
    sim_after(sim, SECOND_MS, resolve_refunds, NULL);
}
