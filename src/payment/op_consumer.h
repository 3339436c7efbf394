/* A provider worker's dealings with one namespace: the job that takes ops from the engine, and the
 * job that brings their results back. */
#ifndef LAPSE_PAYMENT_OP_CONSUMER_H
#define LAPSE_PAYMENT_OP_CONSUMER_H

#include "engine/engine.h"
#include "engine/op_queue.h"
#include "net/http_client.h"
#include "payment/provider.h"

/* One op in the provider worker's hands. */
struct leased_op {
    struct list link;
    struct op_consumer *consumer; /* NULL for a refresh. */
    enum record_kind owner;
    enum op_lane lane;
    int64_t taken_at_ms; /* On the steady clock. */
    struct assignment assignment;
    struct provider_report report;
    struct provider_call call;
    struct http_call http;
    struct arena arena; /* Holds all that the above point to. */
};

void leased_op_free(struct leased_op *leased);

struct op_consumer {
    struct provider *provider;
    atomic_llong *room; /* For each lane, how many more ops the provider worker will take. */
    size_t space;
    struct mailbox *mailbox;
    struct op_queue queue;

    /* While a job is out, its list is the engine's. */
    struct job take_job, tell_job;
    bool taking, telling;
    struct list taken, untold, being_told;
    int64_t quiet_until_ms;
};

void op_consumer_init(struct op_consumer *consumer, struct provider *provider, size_t space,
                      struct mailbox *mailbox, atomic_llong *room);

/* Add to `jobs` whichever of its jobs should go out now. */
void op_consumer_prepare(struct op_consumer *consumer, bool may_take, struct list *jobs);

/* One of its jobs is back. Leased ops that it brought are added to their lanes' `queues`. */
void op_consumer_receive(struct op_consumer *consumer, const struct job *job, struct list *queues);

#endif
