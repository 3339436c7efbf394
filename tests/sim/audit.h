/* The checker of guarantees P1 to P8. It calls no rule: it decodes each durable commit, replays the
 * events into a model of its own, and compares the stored records with that, recomputing every
 * count. An event's `by` leads it to the request, from which it works out what should have
 * happened. Replies, and what the providers and consumers did, are then checked against the model.
 *
 * audit.c reads commits and replies; each of the files audit_*.c checks one part of a commit. */
#ifndef LAPSE_SIM_AUDIT_H
#define LAPSE_SIM_AUDIT_H

#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/sale/sale_put.h"
#include "core/source/watch.h"
#include "core/stock/stock.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"
#include "outbox_table.h"
#include "sim.h"
#include "store/store.h"
#include "terms.h"

#define NAME(subject) TEXT_ARGS((subject)->record.id)

struct call;
struct call_type;
struct refund_request;
struct watched_row;

struct commit {
    struct store_head head;
    struct row *rows;
    size_t count;
    int64_t at_ms; /* By its node's clock. */
    bool swept;    /* Nothing kept its batch from firing all that was due. */
};

/* An order, as reconstructed from its events. */
struct tracked_order {
    bool exists;
    bool refund_promised; /* A cancellation has promised that money for it will be refunded. */
    enum order_state state;
    const struct order_input *input;
    const struct order *shown; /* By its last event or record. */
    const struct order *stored;
    int64_t number, first_event;
    int64_t created_at_ms, expires_at_ms, moved_at_ms, written_at_ms;
    int64_t buyer; /* ABSENT if it has none. */
    struct terms terms;
    struct cart restocked;
    VECTOR_OF(const struct call *) edits; /* Those that were applied. */
    VECTOR_OF(struct receipt *) receipts;
    int64_t paid;         /* The sum of the payments that count. */
    int64_t parts;        /* The sum of its parts, even if they have gone back. */
    int64_t refund_asked; /* What a request has yet to make refunds for. */
    bool has_taken_run;   /* From an order that was pruned; see order_index.h. */
};

struct tracked_task {
    const struct task *stored; /* NULL if there is none. */
    int64_t firings;           /* In the commit being read. */
};

struct tracked_sale {
    const struct sale *shown; /* By its last event or record. */
    const struct sale *stored;
    const struct sale_put *put;   /* That gave it its terms. */
    struct text currencies[SKUS]; /* Of its items. */
    int64_t starts, ends;         /* In the commit being read. */
};

struct tracked_sku {
    const struct stock *stored;
    bool is_listed, is_untracked;
    int64_t on_hand; /* It means nothing unless the SKU is listed and tracked. */
    int64_t sold, price;
    int64_t last_event;
    struct text currency;
};

/* Of one SKU from one source, as of the last commit. */
struct sums {
    int64_t available, held, sold, queued;
    int64_t by_buyer[BUYERS];
    int64_t first_came, first_wants; /* Of the first order in the queue. */
    int64_t most_wanted;
};

struct tracked_refund {
    const struct refund *latest; /* The subject of its last event. */
    const struct refund *shown;  /* The same, or its record if that is later. */
    struct receipt *receipt;     /* The payment that it returns; NULL for a free order. */
    int64_t first_event;
    text_vector references;
    bool was_retried, was_written_off;
    bool accepted_at_stop; /* It was stopped too late, so it has to succeed. */
    bool stalled;          /* As it is stored. */
    bool pruned;
};

struct tracked_trade {
    bool seen;
    const struct trade *stored;
};

/* A recorded payment, and what became of it. */
struct receipt {
    struct text id, currency;
    int64_t amount, at_ms, paid_at_ms;
    struct tracked_order *order; /* NULL if it had none. */
    int64_t place;               /* Among its order's payments. */

    /* NULL unless a provider verified it. The shop may have reported other money under its id. */
    const struct remote_trade *trade;

    const struct combined_payment *combined; /* NULL unless it is a share of that. */
    const struct refund *refund;             /* That it became; NULL while it counts. */
    int64_t event, refund_event;             /* That told of it, and of that refund. */
    bool may_be_part, is_part, is_stored, pruned;
};

struct tracked_event {
    uint64_t token;
    enum event_type type;
    struct text topic;
    int64_t at_ms;
    bool handled[SUBSCRIPTIONS], dead_lettered[SUBSCRIPTIONS];
    int64_t leases[SUBSCRIPTIONS]; /* The last lease that a worker received. */
};

struct tracked_subscription {
    const struct subscription *stored;
    int64_t settled; /* It is done with the events up to this one. */
};

struct tracked_firing {
    struct text task_id;
    const struct watched_row *row;
    int64_t at_ms, fired_at_ms;
    bool is_stored;
};

struct tracked_watch {
    const struct watch *stored;
    bool is_said_to_be_paused; /* From the reply to a pause until a resume is sent. */
    VECTOR_OF(struct tracked_firing) firings;
};

struct tracked_call {
    bool is_made, is_refused, is_stored;
    const struct outbox_row *made_by;
    int64_t made_at_ms;
};

struct tracked_outbox {
    const struct outbox *stored;
    int64_t made, refused;
    struct tracked_call calls[OUTBOX_ROWS_MAX];
};

struct audit {
    struct sim *sim;
    int64_t now_ms; /* Of the commit being read. */
    int64_t events_pruned, orders_made;
    int64_t next_due_ms;
    struct totals totals, totals_before; /* After and before the commit being read. */

    /* Until node 0 has checked in, another node's narrower settings may apply. */
    bool knows_node_0;
    int64_t narrow_until; /* The last event of that time. */

    struct tracked_order orders[ORDERS_MAX];
    struct tracked_task tasks[TASKS_MAX];
    struct tracked_sale sales[SALES];
    struct tracked_sku skus[SKUS];
    struct sums sums[SOURCES][SKUS];
    struct tracked_subscription subscriptions[SUBSCRIPTIONS];
    struct tracked_watch watch;
    struct tracked_outbox outbox;
    VECTOR_OF(struct tracked_event) events;   /* Event 1 is at 0. */
    VECTOR_OF(struct tracked_refund) refunds; /* By number. */
    VECTOR_OF(struct tracked_trade) trades;
    VECTOR_OF(struct receipt *) receipts;
    const struct receipt *unrevived; /* It went back, and only a lack of units can excuse that. */
    VECTOR_OF(const struct adjustment *) adjustments;
};

struct audit *audit_new(struct sim *sim);

void audit_commit(struct audit *audit, const struct commit *commit);

/* What holds for every reply. */
void audit_reply(struct audit *audit, const struct call *call);

/* A node that has seen every commit is going to sleep, at this time by its clock. */
void audit_nothing_overdue(const struct audit *audit, int64_t now_ms);

/* A description of work that remains, or NULL once all is finished and pruned. */
const char *audit_unfinished(struct audit *audit);

/* The same for the watch and the outbox. */
const char *audit_row_unfired(struct audit *audit);
const char *audit_firing_unpruned(struct audit *audit);
const char *audit_call_unpruned(const struct audit *audit);

/* What holds for the status that a row is given. */
void audit_outbox_status(const struct audit *audit, const struct outbox_row *row);

bool audit_has_fired(const struct audit *audit, const struct watched_row *row, int64_t at_ms);

/* Whether the model is just as the call left the namespace, so that a refusal can be judged. */
bool audit_is_as_of(const struct audit *audit, const struct call *call);

/* Whether the units are available, and within the buyer's limits. Only between commits. */
bool audit_has_units(const struct audit *audit, int64_t buyer, const struct cart *cart);

/* Whether each sale that `after` takes more from is live, and has room for the buyer's order. */
bool audit_sales_admit(const struct audit *audit, int64_t buyer, const struct cart *before,
                       const struct cart *after);

bool audit_must_grant(const struct audit *audit, const struct tracked_order *order,
                      const struct refund_request *request);

/* What a report without an amount stands for. */
int64_t audit_amount_asked(const struct tracked_order *order);

/* NULL if the transaction has never been recorded. */
struct receipt *audit_receipt(const struct audit *audit, struct text id, bool verified);

/* Whether the subscription has to get the event. */
bool audit_is_due_to(const struct audit *audit, int subscription, int64_t sequence);

struct tracked_trade *audit_trade(struct audit *audit, struct text id);
void audit_may_reverse(struct audit *audit, struct text trade_id);

/* Returns the number of the refund. */
int64_t audit_refund_is_ordered(const struct audit *audit, struct text reference, int64_t amount);
bool audit_is_owed(const struct refund *refund);

/* For the audit's own files. A record that does not exist has been deleted. */

void audit_past_retention(const struct audit *audit, struct text id, int64_t closed_at_ms);

/* The request that `by` names, if it is of this type and for this subject; or else NULL. */
const struct call *audit_caller(const struct audit *audit, struct text by,
                                const struct call_type *type, struct text subject);
const struct call *audit_require_caller(const struct audit *audit, const struct event *event,
                                        const struct call_type *type, struct text subject);
void audit_require_nobody(const struct event *event);

/* `old` is NULL for a first event, and `event` for a record. */
void audit_order_history(const struct audit *audit, const struct order *old,
                         const struct order *order, const struct event *event);
void audit_refund_history(const struct audit *audit, const struct refund *old,
                          const struct refund *refund, const struct event *event);
bool audit_history_leads_to(const struct order *earlier, const struct order *later);

void audit_order_event(struct audit *audit, const struct event *event);
void audit_order_record(struct audit *audit, const struct record *record);
void audit_orders(struct audit *audit);

void audit_placing(struct audit *audit, struct tracked_order *latest, const struct event *event);
void audit_edit(struct audit *audit, struct tracked_order *latest, const struct event *event);
bool audit_sales_are_live(const struct audit *audit, const struct cart *cart);

/* The earliest deadline of the sales that only `after` draws on, or NEVER. */
int64_t audit_sales_deadline_ms(const struct audit *audit, const struct cart *before,
                                const struct cart *after);

/* Nobody takes a sale's units while an order that came before event `came` waits for them. */
void audit_no_overtaking(const struct audit *audit, const struct tracked_order *latest,
                         const struct cart *taken, int64_t came);

void audit_task_event(struct audit *audit, const struct event *event);
void audit_task_record(struct audit *audit, const struct record *record);
void audit_tasks(struct audit *audit);

void audit_stock_event(struct audit *audit, const struct event *event);
void audit_stock_record(struct audit *audit, const struct record *record);
void audit_adjustment_record(struct audit *audit, const struct record *record);
void audit_stock(struct audit *audit);

void audit_sale_event(struct audit *audit, const struct event *event);
void audit_sale_record(struct audit *audit, const struct record *record);
void audit_sales(struct audit *audit);

void audit_part_payment(struct audit *audit, struct tracked_order *order,
                        const struct event *event);
void audit_full_payment(struct audit *audit, struct tracked_order *order,
                        const struct event *event);
void audit_no_revival_missed(struct audit *audit);

/* For a refund's first event. Both give the payment that it returns. */
struct receipt *audit_payment_returned(struct audit *audit, const struct event *event);
struct receipt *audit_refund_requested(struct audit *audit, const struct event *event);

/* NULL if the order has no payment that counts with this id. */
struct receipt *audit_counting_receipt(const struct tracked_order *order, struct text id);
int64_t audit_place_of(const struct order *order, const struct receipt *receipt);
void audit_payments(struct audit *audit, const struct tracked_order *latest);
void audit_order_refunds(const struct audit *audit, const struct tracked_order *latest);
void audit_money_is_pruned(struct audit *audit, const struct tracked_order *latest);

void audit_trade_record(struct audit *audit, const struct record *record);
void audit_trades(const struct audit *audit);

/* The refund with this id that is not pruned, or NULL. */
struct tracked_refund *audit_refund(const struct audit *audit, struct text id);
void audit_refund_is_pruned(struct tracked_refund *refund);
void audit_refund_event(struct audit *audit, const struct event *event);
void audit_refund_record(struct audit *audit, const struct record *record);
void audit_refund_totals(const struct audit *audit, const struct totals *totals);

/* `old` is NULL if the source had no record. */
void audit_lease(struct audit *audit, const struct source_record *old,
                 const struct source_record *source);
void audit_past_memory(const struct audit *audit, struct text id, int64_t needed_at_ms);

void audit_watch_task_event(struct audit *audit, const struct event *event);
void audit_watch_task_record(struct audit *audit, const struct record *record);
void audit_watch_record(struct audit *audit, const struct record *record);
void audit_firing_record(struct audit *audit, const struct record *record);
void audit_watch_count(const struct audit *audit);

void audit_outbox_adjustment(struct audit *audit, const struct adjustment *adjustment);
void audit_outbox_refusal(struct audit *audit, const struct event *event);
void audit_outbox_record(struct audit *audit, const struct record *record);
void audit_outbox_call_record(struct audit *audit, const struct record *record);
void audit_outbox_counts(const struct audit *audit);

static inline bool tracked_order_holds(const struct tracked_order *order)
{
    return order->exists && (order->state == ORDER_PENDING || order->state == ORDER_CLOSING);
}

/* Whether a stored order was cancelled after it expired, which no payment can undo. */
static inline bool tracked_order_is_given_up(const struct tracked_order *order)
{
    return order->stored->history.at[order->stored->history.count - 1].cause == CAUSE_CANCELLED;
}

/* Whether money that is paid from now on could pay it. */
static inline bool tracked_order_may_be_paid(const struct tracked_order *order)
{
    return tracked_order_holds(order) ||
           (order->state == ORDER_EXPIRED && !tracked_order_is_given_up(order) &&
            order->input->order.late_payment == LATE_PAYMENT_RESERVE);
}

static inline int64_t tracked_order_due(const struct tracked_order *order)
{
    return order->terms.amount - order->paid;
}

static inline int64_t tracked_order_version(const struct tracked_order *order)
{
    return (int64_t)order->edits.count + 1;
}

static inline bool tracked_order_waits(const struct tracked_order *order)
{
    return order->exists && order->state == ORDER_QUEUED;
}

#endif
