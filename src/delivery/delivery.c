#include "delivery/delivery.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "engine/outbox.h"

static bool is_planned(const struct declaration *declaration, struct text name)
{
    for (size_t i = 0; i < declaration->count; i++) {
        const struct plan *plan = &declaration->plans[i];
        if (plan->space == declaration->space && text_equal(plan->put.name, name)) {
            return true;
        }
    }
    return false;
}

static enum outcome put_one(struct batch *batch, void *put)
{
    return subscription_put(&batch->ledger, put, &(struct verdict){0});
}

enum outcome delivery_declare(struct batch *batch, void *context)
{
    const struct declaration *declaration = context;

    for (size_t i = 0; i < declaration->count; i++) {
        struct subscription_put put = declaration->plans[i].put;
        enum outcome outcome = declaration->plans[i].space == declaration->space
                                   ? batch_decide(batch, put_one, &put)
                                   : OUTCOME_OK;
        if (!outcome_is_success(outcome)) {
            return outcome;
        }
    }
    record_vector all = outbox_all(batch);
    for (size_t i = 0; i < all.count; i++) {
        struct subscription *subscription = (struct subscription *)all.at[i];
        if (subscription->target.at == NULL) {
            continue;
        }
        /* A section left out by mistake must not cost its events, so it is never deleted here. */
        if (!is_planned(declaration, subscription->record.id)) {
            log_warn("subscription %.*s is no longer configured, and is now a pull subscription: "
                     "events are kept for it until it is configured again, or deleted",
                     TEXT_ARGS(subscription->record.id));
            subscription->target = TEXT_ABSENT;
        }
        if (store_is_shared(batch->store)) {
            subscription_save(&batch->ledger, subscription); /* The leases may be other nodes'. */
        } else {
            subscription_release_all(&batch->ledger, subscription);
        }
    }
    return OUTCOME_OK;
}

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
