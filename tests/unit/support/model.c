#include "support/model.h"

#include "base/clock.h"
#include "base/invariant.h"

static void emit(struct model *model, enum event_type type, char letter, int64_t index)
{
    INVARIANT(model->event_count < COUNT_OF(model->events));
    model->events[model->event_count++] = (struct model_event){type, letter, index};
    model->events_made++;
}

/* Counting */

bool model_has_sale(const struct command *lines, int64_t sale)
{
    bool found = false;

    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        found |= lines->units[sku] > 0 && lines->sales[sku] == sale;
    }
    return found;
}

static bool is_among(const struct model_order *order, unsigned states, int64_t sale, int64_t buyer)
{
    return order->exists && (states >> order->state & 1) &&
           (sale == ANY || model_has_sale(&order->placed, sale)) &&
           (buyer == ANY || buyer == order->placed.buyer);
}

int64_t model_units(const struct model *model, int64_t sku, unsigned states, int64_t sale,
                    int64_t buyer)
{
    int64_t units = 0;

    for (const struct model_order *order = model->orders; order < model->orders + MODEL_ORDERS;
         order++) {
        if (is_among(order, states, ANY, buyer) &&
            (sale == ANY || sale == order->placed.sales[sku])) {
            /* Restocking frees no buyer's limit. */
            units += order->placed.units[sku] - (buyer == ANY ? order->restocked[sku] : 0);
        }
    }
    return units;
}

int64_t model_order_count(const struct model *model, unsigned states, int64_t sale, int64_t buyer)
{
    int64_t count = 0;

    for (int64_t i = 0; i < MODEL_ORDERS; i++) {
        count += is_among(&model->orders[i], states, sale, buyer);
    }
    return count;
}

static bool sale_lasts(const struct model *model, int64_t sale)
{
    return sale != ABSENT && model->sales[sale].exists && !model->sales[sale].ended;
}

/* The units that a sale has not sold. */
static int64_t unsold(const struct model *model, int64_t sale, int64_t sku)
{
    int64_t quantity = sale_lasts(model, sale) ? model->sales[sale].put.units[sku] : ABSENT;

    return quantity == ABSENT ? 0 : quantity - model_units(model, sku, IN(PAID), sale, ANY);
}

int64_t model_sale_available(const struct model *model, int64_t sale, int64_t sku)
{
    return sale_lasts(model, sale)
               ? unsold(model, sale, sku) - model_units(model, sku, HOLDING, sale, ANY)
               : 0;
}

int64_t model_allotted(const struct model *model, int64_t sku)
{
    int64_t units = 0;

    for (int64_t sale = 0; sale < MODEL_SALES; sale++) {
        units += model_sale_available(model, sale, sku);
    }
    return units;
}

int64_t model_available(const struct model *model, int64_t sku)
{
    return model->skus[sku].on_hand - model_units(model, sku, HOLDING, ANY, ANY) -
           model_allotted(model, sku);
}

/* The verdict on taking units from a SKU itself. */
static enum outcome sku_supply(const struct model *model, int64_t sku, int64_t units)
{
    int64_t outside_sales = model->skus[sku].on_hand;

    for (int64_t sale = 0; sale < MODEL_SALES; sale++) {
        outside_sales -= unsold(model, sale, sku);
    }
    if (!model->skus[sku].exists) {
        return OUTCOME_UNKNOWN_SKU;
    }
    if (model->skus[sku].untracked) {
        return OUTCOME_OK;
    }
    if (units > outside_sales) {
        return OUTCOME_SOLD_OUT;
    }
    return units > model_available(model, sku) ? OUTCOME_ALL_HELD : OUTCOME_OK;
}

static enum outcome sale_supply(const struct model *model, int64_t sale, int64_t sku, int64_t units)
{
    if (model->sales[sale].put.units[sku] == ABSENT) {
        return OUTCOME_UNKNOWN_SKU;
    }
    if (model->sales[sale].ended) {
        return sku_supply(model, sku, units);
    }
    if (units > unsold(model, sale, sku)) {
        return OUTCOME_SOLD_OUT;
    }
    bool some_wait = model_units(model, sku, IN(QUEUED), sale, ANY) > 0;
    return some_wait || units > model_sale_available(model, sale, sku) ? OUTCOME_ALL_HELD
                                                                       : OUTCOME_OK;
}

/* What is paid and owed */

bool model_is_owed(const struct model_refund *refund)
{
    return refund->state == REFUND_DUE || refund->state == REFUND_FAILED;
}

static void emit_refund(struct model *model, struct model_order *order, enum refund_state state)
{
    static const enum event_type events[REFUND_STATE_COUNT] = {
        [REFUND_DUE] = EVENT_REFUND_DUE,
        [REFUND_SUCCEEDED] = EVENT_REFUND_SUCCEEDED,
        [REFUND_FAILED] = EVENT_REFUND_FAILED,
        [REFUND_WRITTEN_OFF] = EVENT_REFUND_WRITTEN_OFF,
    };

    order->touched_at_ms = model->now_ms;
    emit(model, events[state], 'o', order - model->orders);
}

static void add_refund(struct model *model, struct model_order *order, struct model_refund refund)
{
    refund.state = refund.amount == 0 ? REFUND_SUCCEEDED : REFUND_DUE;
    order->refunds[order->refund_count++] = refund;
    model->refunds_made++;
    emit_refund(model, order, refund.state);
}

static void refund_payment(struct model *model, struct model_order *order, size_t payment,
                           enum refund_reason reason)
{
    order->payments[payment].refunded = true;
    add_refund(model, order,
               (struct model_refund){ABSENT, .amount = order->payments[payment].amount,
                                     .payment = payment, .reason = reason});
}

int64_t model_paid(const struct model_order *order)
{
    int64_t paid = 0;

    for (size_t i = 0; i < order->payment_count; i++) {
        paid += order->payments[i].refunded ? 0 : order->payments[i].amount;
    }
    return paid;
}

/* Time and queues */

static void move(struct model *model, struct model_order *order, enum order_state state)
{
    static const enum event_type events[ORDER_STATE_COUNT] = {
        [ORDER_QUEUED] = EVENT_ORDER_QUEUED,   [ORDER_PENDING] = EVENT_ORDER_CREATED,
        [ORDER_CLOSING] = EVENT_ORDER_CLOSING, [ORDER_PAID] = EVENT_ORDER_PAID,
        [ORDER_EXPIRED] = EVENT_ORDER_EXPIRED, [ORDER_CANCELLED] = EVENT_ORDER_CANCELLED,
        [ORDER_FAILED] = EVENT_ORDER_FAILED,
    };

    for (size_t i = 0; i < order->payment_count; i++) {
        if ((state == ORDER_EXPIRED || state == ORDER_CANCELLED) && !order->payments[i].refunded) {
            refund_payment(model, order, i, REFUND_LAPSED);
        }
    }
    for (int64_t sku = 0; sku < MODEL_SKUS && state == ORDER_PAID; sku++) {
        model->skus[sku].on_hand -= order->placed.units[sku];
        model->skus[sku].sold += order->placed.units[sku];
    }
    order->state = state;
    order->touched_at_ms = model->now_ms;
    emit(model, events[state], 'o', order - model->orders);
    if (state == ORDER_PENDING && order->amount == 0) {
        move(model, order, ORDER_PAID);
    }
}

/* The order that has waited longest for a SKU, among those that want more than `units`. */
static struct model_order *first_waiting(struct model *model, int64_t sale, int64_t sku,
                                         int64_t units)
{
    struct model_order *first = NULL;

    for (struct model_order *order = model->orders; order < model->orders + MODEL_ORDERS; order++) {
        if (is_among(order, IN(QUEUED), sale, ANY) && order->placed.units[sku] > units &&
            (first == NULL || order->number < first->number)) {
            first = order;
        }
    }
    return first;
}

static void serve_queue(struct model *model, int64_t sale, int64_t sku)
{
    for (;;) {
        struct model_order *hopeless = first_waiting(model, sale, sku, unsold(model, sale, sku));
        struct model_order *first = first_waiting(model, sale, sku, 0);
        if (hopeless != NULL) {
            move(model, hopeless, ORDER_FAILED);
        } else if (first != NULL && !model->sales[sale].paused &&
                   first->placed.units[sku] <= model_sale_available(model, sale, sku)) {
            first->expires_at_ms = model->now_ms + model->sales[sale].put.length_ms;
            move(model, first, ORDER_PENDING);
        } else {
            return;
        }
    }
}

static void serve_queues(struct model *model)
{
    for (int64_t sale = 0; sale < MODEL_SALES; sale++) {
        for (int64_t sku = 0; sku < MODEL_SKUS && model_order_count(model, IN(QUEUED), sale, ANY);
             sku++) {
            serve_queue(model, sale, sku);
        }
    }
}

static void end_sale(struct model *model, int64_t index)
{
    model->sales[index].ended = true;
    model->sales[index].ended_at_ms = model->now_ms;
    emit(model, EVENT_SALE_ENDED, 's', index);
    serve_queues(model);
}

static void settle_sale(struct model *model, int64_t index)
{
    if (!sale_lasts(model, index)) {
        return;
    }
    struct model_sale *sale = &model->sales[index];
    if (!sale->started && sale->put.at_ms <= model->now_ms) {
        sale->started = true;
        emit(model, EVENT_SALE_STARTED, 's', index);
    }
    if (sale->put.ends_at_ms <= model->now_ms) {
        end_sale(model, index);
    }
}

static void settle_sales(struct model *model, const struct command *lines)
{
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        settle_sale(model, lines->units[sku] > 0 ? lines->sales[sku] : ABSENT);
    }
}

void model_settle_order(struct model *model, int64_t index)
{
    struct model_order *order = &model->orders[index];
    int64_t grace_ms = order->placed.length_ms;

    if (is_among(order, IN(QUEUED), ANY, ANY)) {
        settle_sales(model, &order->placed);
    }
    if (is_among(order, IN(PENDING), ANY, ANY) && grace_ms > 0 &&
        order->expires_at_ms <= model->now_ms) {
        settle_sales(model, &order->placed);
        move(model, order, ORDER_CLOSING);
    }
    if (is_among(order, HOLDING, ANY, ANY) && order->expires_at_ms + grace_ms <= model->now_ms) {
        settle_sales(model, &order->placed);
        move(model, order, ORDER_EXPIRED);
        serve_queues(model);
    }
}

static struct model_task *open_task(struct model *model, int64_t index)
{
    struct model_task *task = &model->tasks[index];

    if (task->exists && task->state == TASK_SCHEDULED && task->due_at_ms <= model->now_ms) {
        task->state = TASK_FIRED;
        task->closed_at_ms = model->now_ms;
        emit(model, EVENT_TASK_DUE, 't', index);
    }
    return task;
}

void model_sweep(struct model *model)
{
    for (int64_t i = 0; i < MODEL_SALES; i++) {
        settle_sale(model, i);
    }
    for (int64_t i = 0; i < MODEL_ORDERS; i++) {
        model_settle_order(model, i);
    }
    for (int64_t i = 0; i < MODEL_TASKS; i++) {
        open_task(model, i);
    }
}

/* Stock */

enum outcome model_put_stock(struct model *model, const struct command *command)
{
    struct model_sku *sku = &model->skus[command->subject];
    bool existed = sku->exists;
    int64_t on_hand = sku->untracked ? ABSENT : sku->on_hand;

    if (number_or(command->expected, on_hand) != on_hand) {
        return OUTCOME_STOCK_CHANGED;
    }
    if (command->amount != ABSENT &&
        command->amount < sku->on_hand - model_available(model, command->subject)) {
        return OUTCOME_BELOW_HELD;
    }
    if (!existed || on_hand != command->amount || sku->price != command->price) {
        emit(model, EVENT_STOCK_CHANGED, 'k', command->subject);
    }
    sku->exists = true;
    sku->untracked = command->amount == ABSENT;
    sku->on_hand = command->amount;
    sku->price = command->price;
    return existed ? OUTCOME_OK : OUTCOME_CREATED;
}

enum outcome model_adjust(struct model *model, const struct command *command)
{
    struct model_sku *sku = &model->skus[command->subject];

    if (!sku->exists) {
        return OUTCOME_NOT_FOUND;
    }
    if (sku->adjustments[command->id].delta != 0) {
        return sku->adjustments[command->id].delta == command->amount ? OUTCOME_OK
                                                                      : OUTCOME_ID_CONFLICT;
    }
    if (sku->untracked) {
        return OUTCOME_INVALID_REQUEST;
    }
    if (-command->amount > model_available(model, command->subject)) {
        return OUTCOME_BELOW_HELD;
    }
    sku->adjustments[command->id].delta = command->amount;
    sku->adjustments[command->id].at_ms = model->now_ms;
    sku->on_hand += command->amount;
    emit(model, EVENT_STOCK_CHANGED, 'k', command->subject);
    return OUTCOME_OK;
}

/* Orders */

/* Whether the buyer would pass a limit of the sale of this line. `order` is the one that asks. */
static bool is_over_limit(const struct model *model, const struct model_order *order,
                          const struct command *lines, int64_t sku)
{
    int64_t sale = lines->sales[sku];

    if (lines->units[sku] <= 0 || sale == ABSENT) {
        return false;
    }
    const struct command *put = &model->sales[sale].put;
    bool opens = order->state != ORDER_EXPIRED && !is_among(order, OPEN, sale, ANY);
    int64_t limit = number_or(sku == 0 ? put->first_sku_limit : ABSENT, put->limit);
    int64_t units =
        lines->units[sku] + model_units(model, sku, OPEN | IN(PAID), sale, lines->buyer);
    return (put->units[sku] != ABSENT && units > limit) ||
           (opens && put->open_max != ABSENT &&
            model_order_count(model, OPEN, sale, lines->buyer) >= put->open_max);
}

static enum outcome check_limits(struct model *model, const struct model_order *order,
                                 const struct command *lines)
{
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        /* An overdue order must not count against its buyer's limits. */
        for (int64_t i = 0; i < MODEL_ORDERS; i++) {
            if (is_among(&model->orders[i], OPEN, lines->sales[sku], lines->buyer) &&
                is_over_limit(model, order, lines, sku)) {
                model_settle_order(model, i);
            }
        }
        if (is_over_limit(model, order, lines, sku)) {
            return OUTCOME_LIMIT_REACHED;
        }
    }
    return OUTCOME_OK;
}

static enum outcome check_units(struct model *model, const struct model_order *order,
                                const struct command *lines)
{
    static const enum outcome refusals[] = {OUTCOME_UNKNOWN_SKU, OUTCOME_SOLD_OUT,
                                            OUTCOME_ALL_HELD};
    enum outcome outcome = check_limits(model, order, lines);

    for (size_t i = 0; i < COUNT_OF(refusals) && outcome == OUTCOME_OK; i++) {
        for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
            int64_t units = lines->units[sku], sale = lines->sales[sku];
            if (units > 0 && refusals[i] == (sale != ABSENT ? sale_supply(model, sale, sku, units)
                                                            : sku_supply(model, sku, units))) {
                return refusals[i];
            }
        }
    }
    return outcome;
}

static enum outcome admission(struct model *model, const struct model_order *order,
                              const struct command *lines)
{
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        if (lines->units[sku] <= 0 || lines->sales[sku] == ABSENT) {
            continue;
        }
        const struct model_sale *sale = &model->sales[lines->sales[sku]];
        if (!sale->exists || sale->ended) {
            return sale->exists ? OUTCOME_SALE_ENDED : OUTCOME_NOT_FOUND;
        }
        if (sale->paused || !sale->started) {
            return sale->paused ? OUTCOME_SALE_PAUSED : OUTCOME_SALE_NOT_STARTED;
        }
    }
    return check_units(model, order, lines);
}

static bool queue_is_full(const struct model *model, const struct command *order)
{
    int64_t waiting = 0;

    for (int64_t i = 0; i < MODEL_ORDERS; i++) {
        for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
            waiting += order->units[sku] > 0 && model->orders[i].placed.units[sku] > 0 &&
                       is_among(&model->orders[i], IN(QUEUED), order->sale, ANY);
        }
    }
    return waiting >= model->sales[order->sale].put.queue_max;
}

static int64_t kept_units(const struct model_order *order, const struct command *lines, int64_t sku)
{
    return order->placed.sales[sku] == lines->sales[sku] ? order->placed.units[sku] : 0;
}

/* A line that is new to the order takes today's price, and no longer than its sale allows. */
static void set_lines(const struct model *model, struct model_order *order,
                      const struct command *lines)
{
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        if (lines->units[sku] == 0 || kept_units(order, lines, sku) > 0) {
            continue;
        }
        int64_t sale = lines->sales[sku];
        order->prices[sku] = sale == ABSENT ? model->skus[sku].price : model->sales[sale].put.price;
        if (sale != ABSENT && !model_has_sale(&order->placed, sale)) {
            order->expires_at_ms =
                MIN(order->expires_at_ms, model->now_ms + model->sales[sale].put.length_ms);
        }
    }
    order->placed = *lines;
}

static int64_t cost(const struct model_order *order)
{
    int64_t total = 0;

    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        total += order->placed.units[sku] * order->prices[sku];
    }
    return total == 0 && order->placed.charge == 0 ? ABSENT : MAX(total + order->placed.charge, 0);
}

enum outcome model_place(struct model *model, const struct command *command)
{
    struct model_order *order = &model->orders[command->subject];

    model_settle_order(model, command->subject);
    settle_sales(model, command);
    if (order->exists) {
        return order->placed.content == command->content ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    enum outcome outcome = admission(model, order, command);
    bool waits = outcome == OUTCOME_ALL_HELD && command->queue;
    if (waits && queue_is_full(model, command)) {
        return OUTCOME_QUEUE_FULL;
    }
    if (!waits && outcome != OUTCOME_OK) {
        return outcome;
    }
    *order =
        (struct model_order){.exists = true,
                             .number = model->orders_made++,
                             .version = 1,
                             .expires_at_ms = waits ? ABSENT : number_or(command->at_ms, NEVER)};
    set_lines(model, order, command);
    order->amount = cost(order);
    move(model, order, waits ? ORDER_QUEUED : ORDER_PENDING);
    model_settle_order(model, command->subject);
    serve_queues(model);
    return waits ? OUTCOME_ACCEPTED : OUTCOME_CREATED;
}

enum outcome model_read(struct model *model, const struct command *command)
{
    model_settle_order(model, command->subject);
    return model->orders[command->subject].exists ? OUTCOME_OK : OUTCOME_NOT_FOUND;
}

/* For a request that may move units. NULL if there is no such order. */
static struct model_order *open_order(struct model *model, int64_t index)
{
    struct model_order *order = &model->orders[index];

    if (!order->exists) {
        return NULL;
    }
    settle_sales(model, &order->placed);
    model_settle_order(model, index);
    return order;
}

/* The sale that an edit means by a line which names none. */
static int64_t implied_sale(const struct model *model, const struct command *placed, int64_t sku)
{
    if (placed->units[sku] > 0) {
        return placed->sales[sku];
    }
    return placed->sale != ABSENT && model->sales[placed->sale].put.units[sku] != ABSENT
               ? placed->sale
               : ABSENT;
}

static bool has_lines(const struct command *command)
{
    return memcmp(command->units, (const int64_t[MODEL_SKUS]){0}, sizeof command->units) != 0;
}

static struct command edited(const struct model *model, const struct command *placed,
                             const struct command *edit)
{
    struct command lines = *placed;

    for (int64_t sku = 0; sku < MODEL_SKUS && has_lines(edit); sku++) {
        lines.units[sku] = edit->units[sku];
        lines.sales[sku] = number_or(edit->sales[sku], implied_sale(model, placed, sku));
    }
    lines.sale = model_has_sale(&lines, lines.sale) ? lines.sale : ABSENT;
    lines.charge = edit->charge != 0 ? edit->charge : lines.charge;
    return lines;
}

static enum outcome apply_edit(struct model *model, struct model_order *order,
                               const struct command *edit)
{
    struct command lines = edited(model, &order->placed, edit), increase = lines;
    struct model_order after = *order;

    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        increase.units[sku] -= kept_units(order, &lines, sku);
    }
    settle_sales(model, &lines);
    enum outcome outcome = admission(model, order, &increase);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (edit->amount == ABSENT && order->amount > cost(order)) {
        return OUTCOME_INVALID_REQUEST;
    }
    set_lines(model, &after, &lines);
    after.amount = number_or(edit->amount, cost(&after));
    if (after.amount < model_paid(order)) {
        return OUTCOME_BELOW_PAID;
    }
    after.edit_contents[after.version++] = edit->content;
    *order = after;
    emit(model, EVENT_ORDER_CHANGED, 'o', edit->subject);
    if (order->amount == model_paid(order)) {
        move(model, order, ORDER_PAID);
    }
    serve_queues(model);
    return OUTCOME_OK;
}

enum outcome model_edit(struct model *model, const struct command *command)
{
    struct model_order *order = open_order(model, command->subject);

    if (order == NULL) {
        return OUTCOME_NOT_FOUND;
    }
    if (command->expected < order->version &&
        order->edit_contents[command->expected] == command->content) {
        return OUTCOME_OK;
    }
    if (order->state != ORDER_PENDING) {
        return OUTCOME_NOT_PENDING;
    }
    return command->expected == order->version ? apply_edit(model, order, command)
                                               : OUTCOME_ORDER_CHANGED;
}

enum outcome model_cancel(struct model *model, const struct command *command)
{
    struct model_order *order = open_order(model, command->subject);

    if (order == NULL) {
        return OUTCOME_NOT_FOUND;
    }
    if (is_among(order, OPEN, ANY, ANY)) {
        move(model, order, ORDER_CANCELLED);
        serve_queues(model);
    }
    return order->state == ORDER_PAID ? OUTCOME_ALREADY_PAID : OUTCOME_OK;
}

enum outcome model_extend(struct model *model, const struct command *command)
{
    struct model_order *order = &model->orders[command->subject];

    if (model_read(model, command) != OUTCOME_OK) {
        return OUTCOME_NOT_FOUND;
    }
    if (order->state != ORDER_PENDING) {
        return OUTCOME_NOT_PENDING;
    }
    if (command->at_ms > order->expires_at_ms) {
        order->expires_at_ms = command->at_ms;
        emit(model, EVENT_ORDER_EXTENDED, 'o', command->subject);
    }
    return OUTCOME_OK;
}

/* Money */

/* The verdict on a transaction that is known already; UNDECIDED for a new one. */
static enum outcome earlier_payment(const struct model *model, const struct command *command)
{
    for (int64_t i = 0; i < MODEL_ORDERS; i++) {
        for (size_t j = 0; j < model->orders[i].payment_count; j++) {
            int64_t amount = model->orders[i].payments[j].amount;
            if (model->orders[i].payments[j].id != command->id) {
                continue;
            }
            if (i == command->subject && model->orders[i].payments[j].refunded) {
                return OUTCOME_REFUND_DUE;
            }
            bool same = amount == ABSENT || number_or(command->amount, amount) == amount;
            return i == command->subject && same ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
        }
    }
    return OUTCOME_UNDECIDED;
}

/* What is asked for after the parts, even if they have gone back. */
static int64_t rest_of(const struct model_order *order)
{
    int64_t rest = order->amount;

    for (size_t i = 0; i < order->payment_count; i++) {
        rest -= order->payments[i].part ? order->payments[i].amount : 0;
    }
    return rest > 0 ? rest : order->amount;
}

static bool is_in_time(struct model *model, const struct model_order *order,
                       const struct command *command, int64_t amount)
{
    if (order->state != ORDER_EXPIRED) {
        return is_among(order, HOLDING, ANY, ANY);
    }
    if (amount != order->amount && (command->part || rest_of(order) != order->amount)) {
        return false;
    }
    if (command->at_ms != ABSENT && command->at_ms < order->expires_at_ms) {
        return check_units(model, order, &order->placed) == OUTCOME_OK;
    }
    return order->placed.reserve && admission(model, order, &order->placed) == OUTCOME_OK;
}

static enum outcome record_payment(struct model *model, struct model_order *order,
                                   const struct command *command, int64_t amount)
{
    bool in_time = is_in_time(model, order, command, amount);
    int64_t due = number_or(order->amount, amount) - model_paid(order);
    bool part = in_time && command->part && amount < due;

    order->payments[order->payment_count++] =
        (struct model_payment){command->id, amount, .part = part};
    if (part) {
        emit(model, EVENT_ORDER_PART_PAID, 'o', command->subject);
    } else if (in_time && amount == due) {
        move(model, order, ORDER_PAID);
        serve_queues(model);
    } else {
        enum refund_reason reason = in_time ? REFUND_AMOUNT_MISMATCH : REFUND_LATE;
        refund_payment(model, order, order->payment_count - 1,
                       order->state == ORDER_PAID ? REFUND_SECOND_PAYMENT : reason);
        return OUTCOME_REFUND_DUE;
    }
    return OUTCOME_OK;
}

enum outcome model_pay(struct model *model, const struct command *command)
{
    struct model_order *order = open_order(model, command->subject);
    enum outcome outcome = earlier_payment(model, command);

    if (order == NULL || outcome != OUTCOME_UNDECIDED) {
        return order == NULL ? OUTCOME_NOT_FOUND : outcome;
    }
    if (command->part && order->amount == ABSENT) {
        return OUTCOME_AMOUNT_REQUIRED;
    }
    int64_t amount = number_or(command->amount, rest_of(order));
    return amount == 0 && order->state == ORDER_PAID
               ? OUTCOME_OK
               : record_payment(model, order, command, amount);
}

/* How much of `amount` one payment can still return. */
static int64_t share_of(const struct model_order *order, size_t payment, int64_t amount)
{
    int64_t left = order->payments[payment].amount;

    if (order->payments[payment].refunded || left == ABSENT) {
        return order->payments[payment].refunded ? 0 : amount;
    }
    for (size_t i = 0; i < order->refund_count; i++) {
        const struct model_refund *refund = &order->refunds[i];
        left -=
            refund->payment == payment && refund->state != REFUND_WRITTEN_OFF ? refund->amount : 0;
    }
    return MIN(amount, left);
}

static bool is_refundable(const struct model_order *order, int64_t amount)
{
    for (size_t i = 0; i < order->payment_count; i++) {
        amount -= share_of(order, i, amount);
    }
    return amount == 0;
}

static void add_requested_refunds(struct model *model, struct model_order *order,
                                  const struct command *command)
{
    struct model_refund refund = {command->id, command->content, .reason = REFUND_REQUESTED};
    int64_t left = command->amount;

    if (left == 0) {
        add_refund(model, order, refund);
    }
    for (refund.payment = order->payment_count; refund.payment-- > 0; left -= refund.amount) {
        refund.amount = share_of(order, refund.payment, left);
        if (refund.amount > 0) {
            add_refund(model, order, refund);
            refund.id = ABSENT;
        }
    }
}

/* The verdict on a refund whose id is known already; UNDECIDED for a new one. */
static enum outcome earlier_refund(const struct model *model, const struct command *command)
{
    for (int64_t i = 0; i < MODEL_ORDERS; i++) {
        for (size_t j = 0; j < model->orders[i].refund_count; j++) {
            const struct model_refund *refund = &model->orders[i].refunds[j];
            if (refund->id == command->id) {
                return i == command->subject && refund->content == command->content
                           ? OUTCOME_OK
                           : OUTCOME_ID_CONFLICT;
            }
        }
    }
    return OUTCOME_UNDECIDED;
}

enum outcome model_refund(struct model *model, const struct command *command)
{
    struct model_order *order = open_order(model, command->subject);
    enum outcome outcome = earlier_refund(model, command);

    if (order == NULL || outcome != OUTCOME_UNDECIDED) {
        return order == NULL ? OUTCOME_NOT_FOUND : outcome;
    }
    if (order->state != ORDER_PAID) {
        return OUTCOME_NOT_PAID;
    }
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        if (order->restocked[sku] + command->units[sku] > order->placed.units[sku] ||
            !is_refundable(order, command->amount)) {
            return OUTCOME_REFUND_TOO_LARGE;
        }
    }
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        order->restocked[sku] += command->units[sku];
        model->skus[sku].on_hand += command->units[sku];
    }
    add_requested_refunds(model, order, command);
    serve_queues(model);
    return OUTCOME_OK;
}

enum outcome model_resolve(struct model *model, const struct command *command)
{
    struct model_order *order = &model->orders[command->subject];

    if (command->id == ABSENT) {
        return OUTCOME_NOT_FOUND;
    }
    struct model_refund *refund = &order->refunds[command->id];
    model_settle_order(model, command->subject);
    if (refund->state == command->state && refund->amount != 0) {
        return OUTCOME_OK;
    }
    if (!model_is_owed(refund)) {
        return OUTCOME_ALREADY_RESOLVED;
    }
    refund->state = command->state;
    emit_refund(model, order, command->state);
    return OUTCOME_OK;
}

/* Sales */

static enum outcome check_sale_put(const struct model *model, const struct command *put)
{
    const struct model_sale *sale = &model->sales[put->subject];

    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        int64_t units = put->units[sku], before = sale->exists ? sale->put.units[sku] : ABSENT;
        if (units == ABSENT) {
            continue;
        }
        if (units == 0 && before == ABSENT) {
            return OUTCOME_INVALID_REQUEST;
        }
        if (units < model_units(model, sku, HOLDING | IN(PAID), put->subject, ANY)) {
            return OUTCOME_BELOW_HELD;
        }
        enum outcome outcome = sku_supply(model, sku, units - number_or(before, 0));
        if (outcome != OUTCOME_OK) {
            return outcome;
        }
    }
    for (int64_t sku = 0; sku < MODEL_SKUS; sku++) {
        if (put->units[sku] == ABSENT &&
            model_units(model, sku, OPEN | IN(PAID), put->subject, ANY) > 0) {
            return OUTCOME_BELOW_HELD;
        }
    }
    return OUTCOME_OK;
}

enum outcome model_sale_put(struct model *model, const struct command *command)
{
    struct model_sale *sale = &model->sales[command->subject];
    bool existed = sale->exists;

    settle_sale(model, command->subject);
    if (existed && sale->put.content == command->content) {
        return OUTCOME_OK;
    }
    if (sale->ended || (sale->started && command->at_ms > model->now_ms)) {
        return sale->ended ? OUTCOME_SALE_ENDED : OUTCOME_SALE_STARTED;
    }
    enum outcome outcome = check_sale_put(model, command);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    sale->exists = true;
    sale->put = *command;
    if (existed) {
        emit(model, EVENT_SALE_CHANGED, 's', command->subject);
    }
    settle_sale(model, command->subject);
    serve_queues(model);
    return existed ? OUTCOME_OK : OUTCOME_CREATED;
}

enum outcome model_pause(struct model *model, const struct command *command)
{
    settle_sale(model, command->subject);
    if (!sale_lasts(model, command->subject)) {
        return model->sales[command->subject].exists ? OUTCOME_SALE_ENDED : OUTCOME_NOT_FOUND;
    }
    if (model->sales[command->subject].paused != command->paused) {
        emit(model, command->paused ? EVENT_SALE_PAUSED : EVENT_SALE_RESUMED, 's',
             command->subject);
    }
    model->sales[command->subject].paused = command->paused;
    serve_queues(model);
    return OUTCOME_OK;
}

enum outcome model_end(struct model *model, const struct command *command)
{
    settle_sale(model, command->subject);
    if (sale_lasts(model, command->subject)) {
        end_sale(model, command->subject);
    }
    return model->sales[command->subject].exists ? OUTCOME_OK : OUTCOME_NOT_FOUND;
}

/* Tasks */

enum outcome model_put_task(struct model *model, const struct command *command)
{
    struct model_task *task = open_task(model, command->subject);

    if (task->exists && task->state == TASK_CANCELLED) {
        return OUTCOME_TASK_CANCELLED;
    }
    if (task->exists) {
        return task->content == command->content ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    *task = (struct model_task){.exists = true,
                                .state = TASK_SCHEDULED,
                                .content = command->content,
                                .number = model->tasks_made++,
                                .due_at_ms = command->at_ms};
    open_task(model, command->subject);
    return OUTCOME_CREATED;
}

enum outcome model_reschedule(struct model *model, const struct command *command)
{
    struct model_task *task = open_task(model, command->subject);

    if (!task->exists) {
        return OUTCOME_NOT_FOUND;
    }
    if (task->state != TASK_SCHEDULED) {
        return task->state == TASK_FIRED ? OUTCOME_ALREADY_FIRED : OUTCOME_TASK_CANCELLED;
    }
    if (command->expected != ABSENT && command->expected != task->due_at_ms &&
        command->at_ms != task->due_at_ms) {
        return OUTCOME_TASK_CHANGED;
    }
    task->due_at_ms = command->at_ms;
    open_task(model, command->subject);
    return OUTCOME_OK;
}

enum outcome model_cancel_task(struct model *model, const struct command *command)
{
    struct model_task *task = open_task(model, command->subject);

    if (!task->exists || task->state == TASK_FIRED) {
        return task->exists ? OUTCOME_ALREADY_FIRED : OUTCOME_NOT_FOUND;
    }
    if (task->state == TASK_SCHEDULED) {
        task->state = TASK_CANCELLED;
        task->closed_at_ms = model->now_ms;
    }
    return OUTCOME_OK;
}
