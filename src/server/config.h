/* The server's configuration: flags over LAPSE_* variables over one INI file over the defaults. */
#ifndef LAPSE_SERVER_CONFIG_H
#define LAPSE_SERVER_CONFIG_H

#include <stdio.h>

#include "api/api.h"
#include "delivery/config.h"

struct config {
    struct api_settings api;
    const char *store, *admin_key, *webhook, *webhook_secret;
    struct retention retention;
    int64_t restore_grace_ms, clock_step_delay_ms, log_level, log_format;
    bool sandbox;

    struct arena arena; /* Holds all of the above. */
    int argc;           /* What it was loaded with, and from, for a reload. */
    char **argv;
    section_vector sections;
    VECTOR_OF(struct space_settings) spaces;
    VECTOR_OF(const char *) locations; /* Of each space's store. */
    VECTOR_OF(struct key) keys;
    VECTOR_OF(struct delivery_config) deliveries;
    VECTOR_OF(struct provider *) providers;
};

/* Free the config whatever the result. */
bool config_load(struct config *config, int argc, char **argv, struct error *error);
void config_free(struct config *config);

/* Whether no earlier namespace has the same store as this one. */
bool config_is_first_in_store(const struct config *config, size_t space);

/* The same for a command: answers --help with `usage` and the flags, and reports a failure. Returns
 * an exit status, or EXIT_GO_ON. */
int config_load_for_command(struct config *config, int argc, char **argv, const char *usage);

#endif
