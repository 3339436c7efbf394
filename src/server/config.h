/* The server's configuration: flags over LAPSE_* variables over one INI file over the defaults.
 *
 * Loading checks every setting and reads every key file, but opens no store and calls no server. In
 * a loaded configuration the first namespace is "default", keys and subscriptions name only
 * namespaces that exist, and there is an API key unless the address is loopback and no provider
 * moves real money. */
#ifndef LAPSE_SERVER_CONFIG_H
#define LAPSE_SERVER_CONFIG_H

#include "api/api.h"
#include "base/config/settings.h"
#include "delivery/config.h"
#include "source/source.h"

struct config {
    struct api_settings api;
    const char *store, *admin_key, *webhook, *webhook_secret;
    struct retention retention;
    int64_t restore_grace_ms, clock_step_delay_ms, log_level, log_format;
    bool sandbox;

    struct arena arena;        /* Holds everything here but the flags. */
    const struct entry *flags; /* These and the sections are kept for a reload. */
    size_t flag_count;
    section_vector sections;
    VECTOR_OF(struct space_settings) spaces;
    VECTOR_OF(const char *) locations; /* Of each space's store. */
    VECTOR_OF(struct key) keys;
    VECTOR_OF(struct delivery_config) deliveries;
    VECTOR_OF(struct provider *) providers;
    VECTOR_OF(struct source *) sources;
};

/* The settings of [server]. Each is also a variable and a flag: log_level is LAPSE_LOG_LEVEL and
 * --log-level. */
extern const struct setting config_settings[];

/* Each of `flags` names one of those settings, or "config" for the file; the last of a name wins.
 * They must outlast the config, which is to be freed whatever the result. */
bool config_load(struct config *config, const struct entry *flags, size_t flag_count,
                 struct error *error);
void config_free(struct config *config);

/* Whether no earlier namespace has the same store as this one. */
bool config_is_first_in_store(const struct config *config, size_t space);

#endif
