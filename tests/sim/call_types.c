#include "call_types.h"

#include "audit.h"

const struct tracked_order *call_order(const struct call *call, struct text id)
{
    const struct tracked_order *order = &call->sim->audit->orders[sim_number(id)];

    return order->exists && order->first_event <= call->events_seen ? order : NULL;
}

void call_check_found(struct call *call)
{
    REQUIRE((call_order(call, call->subject) != NULL) == (call->job.outcome != OUTCOME_NOT_FOUND),
            "P1: %s is wrong about whether %.*s exists", call->type->name, SUBJECT);
}

void call_ask_just_before(struct call *call, int64_t due_at_ms,
                          void (*ask)(struct sim *sim, void *call))
{
    struct sim *sim = call->sim;
    int64_t delay_ms = due_at_ms - sim_wall_ms(sim) - sim_between(sim, 2, 4);

    if (call->job.outcome == OUTCOME_CREATED && delay_ms > 0 && !sim->draining &&
        sim_one_in(sim, 3)) {
        sim_after(sim, delay_ms, ask, call);
    }
}
