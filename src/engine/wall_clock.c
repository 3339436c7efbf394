#include "engine/wall_clock.h"

#include <stdlib.h>

#define STEP_US_MIN 1000000 /* Anything less is followed at once. */

static bool is_near(int64_t a_us, int64_t b_us)
{
    return llabs(a_us - b_us) < STEP_US_MIN;
}

struct wall_clock wall_clock_start(struct instant now)
{
    int64_t offset_us = now.wall_us - now.steady_us;

    return (struct wall_clock){.offset_us = offset_us, .former_offset_us = offset_us};
}

bool wall_clock_observe(struct wall_clock *clock, struct instant now)
{
    int64_t change_us = now.wall_us - wall_clock_now_us(clock, now);

    if (is_near(change_us, 0)) {
        clock->offset_us += change_us;
        clock->step_us = 0;
        return false;
    }
    bool begins = clock->step_us == 0 || !is_near(change_us, clock->step_us);
    clock->step_us = change_us;
    if (begins) {
        clock->step_since_ms = now.steady_us / 1000;
    }
    return begins;
}

/* A step back to the former offset is a correction. It is accepted at once, because a clock that is
 * ahead fires deadlines early. */
int64_t wall_clock_accept_at_ms(const struct wall_clock *clock, int64_t delay_ms)
{
    if (clock->step_us == 0) {
        return NEVER;
    }
    bool returns =
        clock->step_us < 0 && is_near(clock->offset_us + clock->step_us, clock->former_offset_us);
    return clock->step_since_ms + (returns ? 0 : delay_ms);
}

void wall_clock_accept_step(struct wall_clock *clock)
{
    clock->former_offset_us = clock->offset_us;
    clock->offset_us += clock->step_us;
    clock->step_us = 0;
}
