/* The time of day as the engine believes it: the steady clock, plus the wall clock's lead over it.
 *
 * What a deadline does cannot be undone, and a wall clock can be wrong for a moment. So a step is
 * believed only once it has lasted; until then time goes on as it was. That holds for a step back
 * too, during which new orders would get deadlines that have passed. */
#ifndef LAPSE_ENGINE_WALL_CLOCK_H
#define LAPSE_ENGINE_WALL_CLOCK_H

#include <stdbool.h>

#include "base/clock.h"

struct wall_clock {
    int64_t lead_us;        /* As believed. */
    int64_t former_lead_us; /* Before the last step that was believed. */
    int64_t step_us;        /* That is in doubt, or 0. */
    int64_t step_since_ms;  /* On the steady clock. */
};

struct wall_clock wall_clock_start(struct instant now);

/* Follow a small change, and note a step or the end of one. True if a step has begun. */
bool wall_clock_observe(struct wall_clock *clock, struct instant now);

/* When the step in doubt will have lasted `delay_ms`, on the steady clock; NEVER with no step. */
int64_t wall_clock_credible_at_ms(const struct wall_clock *clock, int64_t delay_ms);

/* Take the step in doubt. */
void wall_clock_believe(struct wall_clock *clock);

static inline int64_t wall_clock_now_us(const struct wall_clock *clock, struct instant now)
{
    return now.steady_us + clock->lead_us;
}

/* The first millisecond of the steady clock at which it is `wall_ms`. */
static inline int64_t wall_clock_steady_ms(const struct wall_clock *clock, int64_t wall_ms)
{
    return wall_ms == NEVER ? NEVER : (wall_ms * 1000 - clock->lead_us + 999) / 1000;
}

#endif
