#include "base/bell.h"

#include "base/invariant.h"

void bell_open(struct bell *bell)
{
    INVARIANT(uv_mutex_init(&bell->mutex) == 0 && uv_cond_init(&bell->cond) == 0);
    bell->rung = false;
}

void bell_close(struct bell *bell)
{
    uv_cond_destroy(&bell->cond);
    uv_mutex_destroy(&bell->mutex);
}

void bell_ring(struct bell *bell)
{
    uv_mutex_lock(&bell->mutex);
    bell->rung = true;
    uv_mutex_unlock(&bell->mutex);
    uv_cond_signal(&bell->cond);
}

void bell_wait(struct bell *bell, int64_t timeout_us)
{
    uv_mutex_lock(&bell->mutex);
    if (!bell->rung && timeout_us > 0) {
        uv_cond_timedwait(&bell->cond, &bell->mutex, (uint64_t)timeout_us * 1000);
    }
    bell->rung = false;
    uv_mutex_unlock(&bell->mutex);
}
