/* SIGHUP: load the configuration again, and take the service through its steps to it.
 *
 * Invariants:
 * - The network thread only switches the API, between two requests. The rest is done on a thread of
 *   libuv's pool.
 * - One reload runs at a time. A signal that comes during one starts another after it.
 * - A configuration is freed by the first reload to find that nothing uses it. */
#ifndef LAPSE_SERVER_RELOAD_H
#define LAPSE_SERVER_RELOAD_H

#include "server/service.h"

struct reload {
    uv_signal_t signal;
    struct api *api;
    bool is_running, is_asked_again;

    /* While `work` is queued, these belong to its thread. */
    uv_work_t work;
    struct service *service;
    const struct config *first; /* The one that the server started with. */
    struct loaded *loaded;      /* The others, newest first. */
    struct error error;
};

void reload_start(struct reload *reload, uv_loop_t *loop, struct service *service, struct api *api);

/* Before the API stops. A reload in progress is cut short, and SIGHUP is ignored from here on. */
void reload_stop(struct reload *reload);

/* Once the service has closed. Harmless on a zeroed reload. */
void reload_free(struct reload *reload);

#endif
