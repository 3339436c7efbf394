/* A clerk's dealings with one namespace: the job that takes errands from the engine, and the job
 * that brings their findings back. */
#ifndef LAPSE_PAYMENT_DESK_H
#define LAPSE_PAYMENT_DESK_H

#include "engine/agenda.h"
#include "engine/engine.h"
#include "link/transfer.h"
#include "payment/provider.h"

/* One errand in the clerk's hands. */
struct chore {
    struct list link;
    struct desk *desk; /* NULL for a refresh. */
    enum record_kind owner;
    enum errand_lane lane;
    int64_t taken_at_ms; /* On the steady clock. */
    struct assignment assignment;
    struct hearing hearing;
    struct provider_call call;
    struct transfer transfer;
    struct arena arena; /* Holds all that the above point to. */
};

void chore_free(struct chore *chore);

struct desk {
    struct provider *provider;
    atomic_llong *room; /* For each lane, how many more errands the clerk will take. */
    size_t space;
    struct mailbox *mailbox;
    struct agenda agenda;

    /* While a job is out, its list is the engine's. */
    struct job take_job, tell_job;
    bool taking, telling;
    struct list taken, untold, being_told;
    int64_t quiet_until_ms;
};

void desk_init(struct desk *desk, struct provider *provider, size_t space, struct mailbox *mailbox,
               atomic_llong *room);

/* Add to `jobs` whichever of its jobs should go out now. */
void desk_prepare(struct desk *desk, bool may_take, struct list *jobs);

/* One of its jobs is back. Chores that it brought are added to their lanes' `queues`. */
void desk_receive(struct desk *desk, const struct job *job, struct list *queues);

#endif
