/* What stands in for a clerk: it keeps one node's real desk for one provider, and carries the
 * desk's chores to the bank over a network that loses and delays calls. */
#ifndef LAPSE_SIM_TELLER_H
#define LAPSE_SIM_TELLER_H

#include "payment/desk.h"
#include "sim.h"

struct teller {
    struct node *node;
    struct desk desk;
    struct mailbox mailbox; /* Only its address is used: it tells whose a job is. */
    int64_t room_max;
    atomic_llong room[ERRAND_LANE_COUNT];
    struct list queues[ERRAND_LANE_COUNT], flying;
};

void teller_start(struct teller *teller, struct node *node, size_t provider);
void teller_stop(struct teller *teller);

/* Submit the desk's next jobs. */
void teller_work(struct teller *teller);

void teller_receive(struct teller *teller, const struct job *job);

#endif
