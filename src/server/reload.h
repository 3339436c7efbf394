/* SIGHUP: load the configuration again, and put its keys and its log settings into force.
 *
 * A reload takes effect whole, between two requests, or not at all. Any other setting that differs
 * from what the server started with is logged as needing a restart. */
#ifndef LAPSE_SERVER_RELOAD_H
#define LAPSE_SERVER_RELOAD_H

#include "server/config.h"

struct reload {
    uv_signal_t signal;
    const struct config *running;
    struct api *api;
    struct key *keys; /* Those in force. NULL until a reload replaces the configuration's own. */

    /* Loading reads files and resolves names, so it is done off the network thread. */
    uv_work_t work;
    bool loading, asked_again;
    struct config fresh;
    bool valid;
    struct error error;
};

void reload_start(struct reload *reload, uv_loop_t *loop, const struct config *running,
                  struct api *api);

/* Before the API stops. SIGHUP is ignored from here on. */
void reload_stop(struct reload *reload);

/* Once the loop has ended. Harmless on a zeroed reload. */
void reload_free(struct reload *reload);

#endif
