/* Lets one thread sleep until another wants it, or for a time. A ring is never lost. */
#ifndef LAPSE_BASE_BELL_H
#define LAPSE_BASE_BELL_H

#include <stdbool.h>
#include <uv.h>

struct bell {
    uv_mutex_t mutex;
    uv_cond_t cond;
    bool rung;
};

void bell_open(struct bell *bell);
void bell_close(struct bell *bell);
void bell_ring(struct bell *bell);

/* May return early. */
void bell_wait(struct bell *bell, int64_t timeout_us);

#endif
