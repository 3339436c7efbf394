/* The engine's time of day: the steady clock plus an offset that follows the wall clock.
 *
 * A fired deadline cannot be undone, and a wall clock can be wrong for a moment. So a step of a
 * second or more is accepted only once it has lasted; until then the old offset stays. That goes
 * for a step back too, during which new orders would get deadlines in the past. */
#ifndef LAPSE_ENGINE_WALL_CLOCK_H
#define LAPSE_ENGINE_WALL_CLOCK_H

#include <stdbool.h>

#include "base/clock.h"

struct wall_clock {
    int64_t offset_us;
    int64_t former_offset_us; /* Before the last accepted step. */
    int64_t step_us;          /* A step that is not accepted yet, or 0. */
    int64_t step_since_ms;    /* On the steady clock. */
};

struct wall_clock wall_clock_start(struct instant now);

/* Follow a small change, and note a step or the end of one. True if a step has begun. */
bool wall_clock_observe(struct wall_clock *clock, struct instant now);

/* When to accept the pending step, on the steady clock; NEVER if there is none. */
int64_t wall_clock_accept_at_ms(const struct wall_clock *clock, int64_t delay_ms);

/* Add the pending step to the offset. */
void wall_clock_accept_step(struct wall_clock *clock);

static inline int64_t wall_clock_now_us(const struct wall_clock *clock, struct instant now)
{
    return now.steady_us + clock->offset_us;
}

/* The first millisecond of the steady clock at which it is `wall_ms`. */
static inline int64_t wall_clock_steady_ms(const struct wall_clock *clock, int64_t wall_ms)
{
    return wall_ms == NEVER ? NEVER : (wall_ms * 1000 - clock->offset_us + 999) / 1000;
}

#endif
