/* Lets one thread sleep until another wants it, or for a time. A ring is never lost. */
#ifndef LAPSE_BASE_WAKEUP_H
#define LAPSE_BASE_WAKEUP_H

#include <stdbool.h>
#include <uv.h>

struct wakeup {
    uv_mutex_t mutex;
    uv_cond_t cond;
    bool is_signalled;
};

void wakeup_open(struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);
void wakeup_signal(struct wakeup *wakeup);

/* May return early. */
void wakeup_wait(struct wakeup *wakeup, int64_t timeout_us);

#endif
