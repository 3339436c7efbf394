/* What a [subscription NAME] section asks for. */
#ifndef LAPSE_DELIVERY_PLAN_H
#define LAPSE_DELIVERY_PLAN_H

#include "core/subscription/subscription.h"
#include "delivery/target.h"

struct plan {
    struct text space_name;
    size_t space; /* Its index, which the caller fills in. */
    struct subscription_put put;
    struct target *target;
    int64_t body; /* An enum message_body. */
    int64_t rate; /* Events a second; 0 for no limit. */
};

/* The plan borrows from the section and the arena. */
bool plan_read(struct plan *plan, const struct section *section, struct arena *arena,
               struct error *error);

#endif
