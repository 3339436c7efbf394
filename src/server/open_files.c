#include "server/open_files.h"

#include <sys/resource.h>

#include "base/log.h"

/* File descriptors kept from clients, so that the store can always open its files. */
#define FILES_RESERVED  700
#define CONNECTIONS_MIN 16

static int64_t count_reserved(const struct config *config)
{
    int64_t reserved = FILES_RESERVED - 1; /* That includes the first namespace's. */

    for (size_t i = 0; i < config->spaces.count; i++) {
        reserved += api_has_space(&config->api, i);
    }
    for (size_t i = 0; i < config->components.count; i++) {
        reserved += component_connections_max(config->components.at[i]);
    }
    return reserved;
}

void open_files_fit(struct config *config)
{
    struct http_settings *http = &config->api.http;
    int64_t reserved = count_reserved(config);
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) != 0) {
        return;
    }
    files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) == 0 &&
        files.rlim_cur < (rlim_t)(http->connections_max + reserved)) {
        http->connections_max = MAX((int64_t)files.rlim_cur - reserved, CONNECTIONS_MIN);
        log_warn("the limit on open files (%llu) allows only %lld connections",
                 (unsigned long long)files.rlim_cur, (long long)http->connections_max);
    }
}
