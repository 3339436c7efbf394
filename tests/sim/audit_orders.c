/* Orders and tasks: each moves only as it may and when it may, and always with its event. */
#include "audit.h"
#include "workload.h"

#define NAME(order) TEXT_ARGS((order)->record.id)

static int64_t index_or_absent(struct text id)
{
    return id.at ? sim_number(id) : ABSENT;
}

static void forget(struct audit *audit, struct tracked_order *latest)
{
    REQUIRE(latest->exists && !tracked_order_holds(latest) && !tracked_order_waits(latest) &&
                latest->stored,
            "P5: an order that is open is deleted, or made again");
    const struct plan *plan = &audit->sim->plan;
    int64_t extra_ms =
        latest->state == ORDER_PAID ? plan->paid_retention_ms - plan->retention_ms : 0;
    audit_past_retention(audit, latest->placed->record.id,
                         latest->written_at_ms + (audit->knows_node_0 ? extra_ms : 0));
    audit_money_is_pruned(audit, latest->stored);
    *latest = (struct tracked_order){0};
}

static void begin(struct audit *audit, struct tracked_order *latest, const struct event *event)
{
    const struct order *order = (const struct order *)event->subject;

    if (latest->exists) {
        forget(audit, latest); /* Pruned, and its id used again, in one batch. */
    }
    *latest = (struct tracked_order){
        .exists = true,
        .state = ORDER_DRAFT,
        .placed = order,
        .first_event = event->sequence,
        .expires_at_ms = ABSENT,
        .sale = index_or_absent(order->sale_id),
        .buyer = index_or_absent(order->buyer),
    };
    for (size_t i = 0; i < order->lines.count; i++) {
        latest->units[sim_number(order->lines.at[i].sku)] += order->lines.at[i].quantity;
    }
    REQUIRE(memcmp(latest->units, workload_intent(audit->sim, order->record.id)->units,
                   sizeof latest->units) == 0,
            "P2: %.*s has other items than were ordered", NAME(order));
    REQUIRE(order->amount > 0 && !workload_intent(audit->sim, order->record.id)->lacks_price,
            "P7: %.*s is placed with an amount that leaves something out", NAME(order));
}

/* Nobody takes a sale's units while somebody who came earlier waits for them. */
static void take_units(const struct audit *audit, const struct tracked_order *latest,
                       int64_t sequence)
{
    int64_t came = latest->state == ORDER_QUEUED ? latest->first_event : sequence;

    for (const struct tracked_order *other = audit->orders; other < audit->orders + ORDERS_MAX;
         other++) {
        if (tracked_order_waits(other) && other->sale == latest->sale &&
            other->first_event < came) {
            for (int sku = 0; sku < SKUS; sku++) {
                REQUIRE(latest->units[sku] == 0 || other->units[sku] == 0,
                        "P4: %.*s overtakes %.*s in the queue", NAME(latest->placed),
                        NAME(other->placed));
            }
        }
    }
}

static void sell(struct audit *audit, const struct tracked_order *latest, const struct event *event)
{
    REQUIRE(latest->state != ORDER_PENDING || event->at_ms < latest->expires_at_ms,
            "P3: %.*s is paid as pending after its deadline", NAME(latest->placed));
    REQUIRE(!latest->refund_promised, "P7: %.*s is paid, though its money was to be refunded",
            NAME(latest->placed));
    if (latest->state == ORDER_EXPIRED) {
        REQUIRE(latest->placed->late_payment == LATE_PAYMENT_RESERVE, "P7: %.*s is paid too late",
                NAME(latest->placed));
        take_units(audit, latest, event->sequence);
        sim_cover(audit->sim, COVER_REVIVAL);
    }
    for (int sku = 0; sku < SKUS; sku++) {
        audit->skus[sku].on_hand -= latest->units[sku];
        audit->skus[sku].sold += latest->units[sku];
    }
}

/* Stock does not go back while a buyer may be paying, until the wait for the provider is over. */
static void release(const struct audit *audit, const struct tracked_order *latest,
                    const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        REQUIRE(order->payments.at[i].status != PAYMENT_OPEN ||
                    (latest->state == ORDER_CLOSING &&
                     latest->moved_at_ms + audit->sim->plan.close_limit_ms <= audit->now_ms),
                "P3: %.*s gives up its stock while its trade is open", NAME(order));
    }
}

static void check_move(struct audit *audit, struct tracked_order *latest, const struct event *event)
{
    const struct order *order = (const struct order *)event->subject;
    const struct order_intent *intent = workload_intent(audit->sim, order->record.id);

    if (order->state == ORDER_PENDING) {
        take_units(audit, latest, event->sequence);
        latest->expires_at_ms = event->at_ms + intent->hold_ms;
        audit->sim->counters->covered[COVER_TURN] += latest->state == ORDER_QUEUED;
    } else if (order->state == ORDER_CLOSING) {
        REQUIRE(intent->cancelled || latest->expires_at_ms <= event->at_ms, "P3: %.*s closes early",
                NAME(order));
    } else if (order->state == ORDER_PAID) {
        sell(audit, latest, event);
    } else if (order->state == ORDER_EXPIRED) {
        REQUIRE(latest->expires_at_ms + intent->grace_ms <= event->at_ms, "P3: %.*s expires early",
                NAME(order));
        REQUIRE(order->number >= audit->totals_before.restored_orders ||
                    audit->totals.restore_ends_at_ms != audit->totals_before.restore_ends_at_ms ||
                    audit->totals.restore_ends_at_ms == NEVER,
                "%.*s expires within a restore's grace", NAME(order));
        release(audit, latest, order);
    } else if (order->state == ORDER_CANCELLED) {
        REQUIRE(intent->cancelled ||
                    (order->payments.count > 0 && !audit->sim->plan.keeps_on_failure),
                "P3: nobody cancelled %.*s", NAME(order));
        if (!intent->cancelled_at_once) {
            release(audit, latest, order);
        }
    }
}

#define FROM(state) (1U << ORDER_##state)

void audit_order_event(struct audit *audit, const struct event *event)
{
    static const struct {
        unsigned from;
        enum order_state to;
    } moves[EVENT_TYPE_COUNT] = {
        [EVENT_ORDER_QUEUED] = {FROM(DRAFT), ORDER_QUEUED},
        [EVENT_ORDER_CREATED] = {FROM(DRAFT) | FROM(QUEUED), ORDER_PENDING},
        [EVENT_ORDER_EXTENDED] = {FROM(PENDING), ORDER_PENDING},
        [EVENT_ORDER_CLOSING] = {FROM(PENDING), ORDER_CLOSING},
        [EVENT_ORDER_PAID] = {FROM(PENDING) | FROM(CLOSING) | FROM(EXPIRED), ORDER_PAID},
        [EVENT_ORDER_EXPIRED] = {FROM(PENDING) | FROM(CLOSING), ORDER_EXPIRED},
        [EVENT_ORDER_CANCELLED] = {FROM(QUEUED) | FROM(PENDING) | FROM(CLOSING), ORDER_CANCELLED},
        [EVENT_ORDER_FAILED] = {FROM(QUEUED), ORDER_FAILED},
    };
    const struct order *order = (const struct order *)event->subject;
    struct tracked_order *latest = &audit->orders[sim_number(order->record.id)];

    if (order->history.count == 1 && event->type != EVENT_ORDER_EXTENDED) {
        begin(audit, latest, event);
    }
    REQUIRE(latest->exists && (moves[event->type].from >> latest->state & 1) &&
                moves[event->type].to == order->state,
            "P6: %s cannot be the next event of %.*s", event_type_names[event->type], NAME(order));
    if (event->type == EVENT_ORDER_EXTENDED) {
        REQUIRE(event->at_ms < latest->expires_at_ms &&
                    latest->expires_at_ms < order->expires_at_ms,
                "P3: %.*s is extended too late, or shortened", NAME(order));
        latest->expires_at_ms = order->expires_at_ms;
        return;
    }
    check_move(audit, latest, event);
    latest->state = order->state;
    latest->moved_at_ms = event->at_ms;
    latest->steps++;
}

void audit_order_record(struct audit *audit, const struct record *record)
{
    struct tracked_order *latest = &audit->orders[sim_number(record->id)];

    if (!record->exists) {
        forget(audit, latest);
        return;
    }
    REQUIRE(latest->exists, "P6: %.*s is stored without an event", TEXT_ARGS(record->id));
    latest->stored = (const struct order *)record;
    latest->written_at_ms = audit->now_ms;
    audit_payments(audit, latest->stored);
}

void audit_task_event(struct audit *audit, const struct event *event)
{
    const struct task *task = (const struct task *)event->subject;

    REQUIRE(task->due_at_ms <= event->at_ms, "P3: %.*s fires early", NAME(task));
    audit->tasks[sim_number(task->record.id)].firings++;
}

void audit_task_record(struct audit *audit, const struct record *record)
{
    struct tracked_task *latest = &audit->tasks[sim_number(record->id)];
    const struct task *old = latest->stored, *task = (const struct task *)record;

    if (old != NULL && (!record->exists || old->number != task->number)) {
        REQUIRE(old->state != TASK_SCHEDULED, "P5: %.*s is lost before its time", NAME(task));
        audit_past_retention(audit, record->id, old->closed_at_ms);
    } else {
        REQUIRE(old == NULL || old->state == TASK_SCHEDULED, "P5: %.*s changes after it has closed",
                NAME(task));
    }
    latest->firings -= record->exists && task->state == TASK_FIRED;
    latest->stored = record->exists ? task : NULL;
}

/* The latest that the order may keep its stock. */
static int64_t due_ms(const struct audit *audit, const struct tracked_order *latest)
{
    if (latest->state == ORDER_PENDING) {
        return latest->expires_at_ms;
    }
    int64_t end_ms =
        latest->stored->cancelling ? 0 : latest->expires_at_ms + latest->placed->grace_ms;
    for (size_t i = 0; i < latest->stored->payments.count; i++) {
        if (latest->stored->payments.at[i].status == PAYMENT_OPEN) {
            end_ms = MAX(end_ms, latest->moved_at_ms + audit->sim->plan.close_limit_ms);
        }
    }
    if (latest->stored->number < audit->totals.restored_orders && !latest->stored->cancelling) {
        sim_cover(audit->sim, COVER_PROTECTED);
        return MAX(end_ms, audit->totals.restore_ends_at_ms);
    }
    /* An operator has ended the grace in this commit, after the deadlines fired. */
    bool just_freed = audit->totals_before.restored_orders > 0 && latest->stored->awaits_restore;
    return just_freed ? MAX(end_ms, audit->now_ms + 1) : end_ms;
}

/* A cancellation is in the history with its reason, even if it moved nothing. */
static int64_t moves_of(const struct order *order)
{
    int64_t moves = 0;

    for (size_t i = 0; i < order->history.count; i++) {
        const struct step *step = &order->history.at[i];
        REQUIRE((step->cause == CAUSE_CANCELLED) == (step->reason.at != NULL),
                "%.*s has lost the reason of its cancellation", NAME(order));
        moves += i == 0 || step->state != step[-1].state;
    }
    return moves;
}

void audit_orders_and_tasks(struct audit *audit, const struct totals *totals)
{
    int64_t counts[ORDER_STATE_COUNT] = {0}, scheduled = 0;

    for (const struct tracked_order *latest = audit->orders; latest < audit->orders + ORDERS_MAX;
         latest++) {
        if (!latest->exists) {
            continue;
        }
        REQUIRE(latest->stored != NULL && latest->stored->state == latest->state &&
                    moves_of(latest->stored) == latest->steps &&
                    latest->stored->expires_at_ms == latest->expires_at_ms,
                "P6: %.*s is not stored as its events tell", NAME(latest->placed));
        counts[latest->state]++;
        if (tracked_order_holds(latest)) {
            audit->next_due_ms = MIN(audit->next_due_ms, due_ms(audit, latest));
        }
    }
    for (int i = 0; i < TASKS_MAX; i++) {
        const struct task *task = audit->tasks[i].stored;
        REQUIRE(audit->tasks[i].firings == 0, "P6: task d%d is not stored as its events tell", i);
        if (task != NULL && task->state == TASK_SCHEDULED) {
            audit->next_due_ms = MIN(audit->next_due_ms, task->due_at_ms);
            scheduled++;
        }
    }
    REQUIRE(totals->orders_queued == counts[ORDER_QUEUED] &&
                totals->orders_pending == counts[ORDER_PENDING] &&
                totals->orders_closing == counts[ORDER_CLOSING] &&
                totals->tasks_scheduled == scheduled,
            "the head miscounts the open orders or tasks");
}
