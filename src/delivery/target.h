/* A target is a place that a subscription's events are sent to. Its driver only speaks the
 * protocol: the delivery worker and the core handle retries, backoff, rate limits and dead letters.
 *
 * Invariants:
 * - `configure` runs at the start. The other functions run on the subscription's own thread.
 * - They may block, but no single wait outlasts `timeout_ms`, and no call much more than twice
 *   that.
 * - `deliver` gets from 1 to `concurrency` messages, and only while the target is connected.
 * - A message is DELIVERED only after the target has confirmed it. */
#ifndef LAPSE_DELIVERY_TARGET_H
#define LAPSE_DELIVERY_TARGET_H

#include "base/config/settings.h"
#include "base/url.h"
#include "delivery/message.h"

/* A driver's own struct starts with this. It is zeroed, and lives in the configuration's arena. */
struct target {
    const struct target_driver *driver;
    const char *name;    /* The subscription's. */
    const char *address; /* The url as written. It may hold a password. */
    struct url url;
    int64_t timeout_ms;
    int64_t concurrency; /* The most messages that `deliver` is given at once. */
};

struct target_driver {
    size_t size;                    /* Of its struct. */
    const struct setting *settings; /* Its own, with offsets into that struct. */
    int64_t concurrency_default;

    /* Check and complete the settings. It must not use the network, or hold anything but memory
     * from `arena`. Report a bad setting with settings_blame(). */
    bool (*configure)(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error);

    /* Called before the first delivery, and again after any failure. */
    bool (*connect)(struct target *target, struct error *error);

    /* Send the messages, in order, and give each a result. A driver may instead return once some
     * have one or, if it keeps many in flight, within about 10 ms: those still PENDING are passed
     * again, first, with any new ones after them, unless they have waited too long unsent. False
     * means that the connection is lost or stalled: all that are still PENDING then count as
     * UNAVAILABLE, with `error`, which must hold no secret. */
    bool (*deliver)(struct target *target, struct message **messages, size_t count,
                    struct error *error);

    /* Release everything and forget any message in flight, without waiting. Called once after every
     * `connect`, even one that failed. */
    void (*disconnect)(struct target *target);

    /* Optional, once connected: have the server check the settings, and change nothing. */
    bool (*check)(struct target *target, struct error *error);
};

/* The driver for a URL's scheme. NULL if there is none, or it was left out of this build; `error`
 * is then worded to follow the name of the setting. */
const struct target_driver *target_driver_for(const char *scheme, struct error *error);

/* Checks for `configure`. A setting that is not given passes. */
bool target_check_options(const struct target *target, const struct section *section,
                          const char *const *options, struct error *error);
bool target_check_destination(const struct section *section, const char *setting,
                              struct error *error);
bool target_check_ca_file(const struct target *target, const struct section *section,
                          const char *tls_scheme, struct error *error);

/* For a broker whose names have only ASCII letters, digits and some marks. */
bool target_is_name(struct text name, const char *marks, size_t bytes_max);
bool target_check_name(const struct section *section, const char *setting, const char *marks,
                       size_t bytes_max, struct error *error);

extern const struct target_driver webhook_driver, amqp_driver, stomp_driver, kafka_driver,
    rocketmq_driver, redis_driver, mysql_driver, postgres_driver;

#endif
