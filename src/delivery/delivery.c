#include "delivery/delivery.h"

#include <stdlib.h>

#include "base/memory.h"

bool delivery_start(struct delivery_workers *workers, struct engine *engine,
                    const struct plan *plans, size_t plan_count, struct error *error)
{
    *workers =
        (struct delivery_workers){memory_new(plan_count * sizeof(struct delivery_worker *)), 0};
    for (; workers->count < plan_count; workers->count++) {
        workers->at[workers->count] = delivery_worker_start(engine, &plans[workers->count], error);
        if (workers->at[workers->count] == NULL) {
            return false;
        }
    }
    return true;
}

void delivery_stop(struct delivery_workers *workers)
{
    for (size_t i = 0; i < workers->count; i++) {
        delivery_worker_stop(workers->at[i]);
    }
    for (size_t i = 0; i < workers->count; i++) {
        delivery_worker_free(workers->at[i]);
    }
    free(workers->at);
}
