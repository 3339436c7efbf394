/* What stands in for a provider worker: it keeps one node's real op consumer for one provider, and
 * carries the op consumer's leased ops to the bank over a network that loses and delays calls. */
#ifndef LAPSE_SIM_TELLER_H
#define LAPSE_SIM_TELLER_H

#include "payment/op_consumer.h"
#include "sim.h"

struct teller {
    struct node *node;
    struct op_consumer consumer;
    struct mailbox mailbox; /* Only its address is used: it tells whose a job is. */
    int64_t room_max;
    atomic_llong room[OP_LANE_COUNT];
    struct list queues[OP_LANE_COUNT], flying;
};

void teller_start(struct teller *teller, struct node *node, size_t provider);
void teller_stop(struct teller *teller);

/* Submit the op consumer's next jobs. */
void teller_work(struct teller *teller);

void teller_receive(struct teller *teller, const struct job *job);

#endif
