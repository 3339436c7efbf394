/* A sale sets units of some SKUs aside, to sell at its own price between two times.
 *
 * Until it ends, each item's `quantity` is available + held + sold, and what is available counts as
 * allotted in the SKU's stock. A sale outlives its orders, so an order's sale always exists. */
#ifndef LAPSE_CORE_SALE_SALE_H
#define LAPSE_CORE_SALE_SALE_H

#include "core/txn/outcome.h"
#include "core/txn/txn.h"

enum sale_state {
    SALE_UPCOMING,
    SALE_LIVE,
    SALE_PAUSED,
    SALE_ENDED,
    SALE_STATE_COUNT
};

extern const char *const sale_state_names[SALE_STATE_COUNT + 1];

/* The orders that wait for an item. Their ids are in a sequence index, by ticket; see queue.h. */
struct queue {
    int64_t first, next;   /* No ticket before `first` still waits; `next` is a newcomer's. */
    int64_t orders, units; /* That wait now. */
    int64_t quantity_max;  /* Nobody wants more, except among the tickets under review. */
    int64_t review_next, review_end;
};

struct sale_item {
    struct text sku;
    int64_t quantity, price;
    int64_t limit_per_buyer; /* ABSENT for the sale's. */
    int64_t available, held;
    int64_t sold; /* Less what was restocked. */
    struct queue queue;
    struct text unknown;
};

/* What only a storefront reads. It is kept apart, so that a rush does not rewrite it. */
struct sale_details {
    struct record record;
    struct text name, data;
    text_vector item_data;
};

struct sale {
    struct record record;
    uint64_t fingerprint;
    struct text topic;
    int64_t starts_at_ms, ends_at_ms, expires_in_ms;
    int64_t limit_per_buyer, max_open_per_buyer, queue_limit;
    bool started, paused, ended; /* Stored, so that a clock set back reopens nothing. */
    bool queue_behind;           /* The last batch left the queues unfinished. */
    int64_t ended_at_ms;
    int64_t order_count; /* Those not pruned yet. */
    VECTOR_OF(struct sale_item) items;

    /* Not stored. */
    struct sale_details *details; /* Gathered, when the sale is settled. */
    bool queue_notified, queue_served;
};

extern const struct kind sale_kind, sale_details_kind;
extern const struct index sales_by_start;

enum sale_state sale_state(const struct sale *sale);
struct sale_item *sale_item(const struct sale *sale, struct text sku);
int64_t sale_limit_per_buyer(const struct sale *sale, const struct sale_item *item);
enum outcome sale_check_live(const struct sale *sale, struct verdict *verdict);

/* Ask for a sale and make its transitions that are due, without loading its display otherwise. */
struct sale *sale_open(struct txn *txn, struct text id);

/* Ask for all that starting, ending or editing the sale can touch. */
void sale_gather(struct txn *txn, struct sale *sale);

/* Start or end a gathered sale if its time has come. */
void sale_keep_time(struct txn *txn, struct sale *sale);

/* One of its orders was pruned. */
void sale_forget_order(struct txn *txn, struct sale *sale);

enum outcome sale_pause(struct txn *txn, struct text id, bool paused, struct verdict *verdict);
enum outcome sale_end(struct txn *txn, struct text id, struct verdict *verdict);

/* Note that an item's queue, or any of the sale's, may be able to move; see order/queue.h. */
void sale_notify_queue(struct txn *txn, struct sale *sale, const struct sale_item *item);
void sale_notify_queues(struct txn *txn, struct sale *sale);

/* The same, if an earlier batch left the sale's queues unfinished. */
void sale_resume_queues(struct txn *txn, struct sale *sale);

#endif
