#include "base/wakeup.h"

#include "base/invariant.h"

void wakeup_open(struct wakeup *wakeup)
{
    INVARIANT(uv_mutex_init(&wakeup->mutex) == 0 && uv_cond_init(&wakeup->cond) == 0);
    wakeup->is_signalled = false;
}

void wakeup_close(struct wakeup *wakeup)
{
    uv_cond_destroy(&wakeup->cond);
    uv_mutex_destroy(&wakeup->mutex);
}

void wakeup_signal(struct wakeup *wakeup)
{
    uv_mutex_lock(&wakeup->mutex);
    wakeup->is_signalled = true;
    uv_mutex_unlock(&wakeup->mutex);
    uv_cond_signal(&wakeup->cond);
}

void wakeup_wait(struct wakeup *wakeup, int64_t timeout_us)
{
    uv_mutex_lock(&wakeup->mutex);
    if (!wakeup->is_signalled && timeout_us > 0) {
        uv_cond_timedwait(&wakeup->cond, &wakeup->mutex, (uint64_t)timeout_us * 1000);
    }
    wakeup->is_signalled = false;
    uv_mutex_unlock(&wakeup->mutex);
}
