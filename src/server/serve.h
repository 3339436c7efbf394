/* Starting, running and stopping the server: its service, its API and its signals.
 *
 * The stores and the engine open first, then the API listens, and then the workers start. They stop
 * once the API has answered its last request. */
#ifndef LAPSE_SERVER_SERVE_H
#define LAPSE_SERVER_SERVE_H

#include "server/config.h"

/* Serve until SIGINT or SIGTERM. The caller must ignore SIGPIPE and SIGXFSZ. Returns false,
 * having logged the cause, if the server could not start. */
bool serve_run(struct config *config);

#endif
