/* The settings of a [subscription NAME] section: which events to deliver, and where. */
#ifndef LAPSE_DELIVERY_CONFIG_H
#define LAPSE_DELIVERY_CONFIG_H

#include "core/subscription/subscription.h"
#include "delivery/target.h"

struct delivery_config {
    struct text space_name;
    size_t space; /* Its index, which the caller fills in. */
    struct subscription_put put;
    struct target *target;
    int64_t body; /* An enum message_body. */
    int64_t rate; /* Events a second; 0 for no limit. */
};

/* `config` borrows from the section and the arena. Makes no connection. */
bool delivery_config_read(struct delivery_config *config, const struct section *section,
                          struct arena *arena, struct error *error);

#endif
