#include "delivery/delivery.h"

#include <stdlib.h>

#include "base/memory.h"

bool delivery_start(struct couriers *couriers, struct engine *engine, const struct plan *plans,
                    size_t plan_count, struct error *error)
{
    *couriers = (struct couriers){memory_new(plan_count * sizeof(struct courier *)), 0};
    for (; couriers->count < plan_count; couriers->count++) {
        couriers->at[couriers->count] = courier_start(engine, &plans[couriers->count], error);
        if (couriers->at[couriers->count] == NULL) {
            return false;
        }
    }
    return true;
}

void delivery_stop(struct couriers *couriers)
{
    for (size_t i = 0; i < couriers->count; i++) {
        courier_stop(couriers->at[i]);
    }
    for (size_t i = 0; i < couriers->count; i++) {
        courier_free(couriers->at[i]);
    }
    free(couriers->at);
}
