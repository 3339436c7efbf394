/* Starting, running and stopping the server. This is where its parts are wired together.
 *
 * They start in this order and stop in reverse: stores, engine, delivery workers, API. Provider
 * workers start once the API listens, and stop once it has answered its last request. */
#ifndef LAPSE_SERVER_SERVE_H
#define LAPSE_SERVER_SERVE_H

#include "server/config.h"

/* Serve until SIGINT or SIGTERM. The caller must ignore SIGPIPE and SIGXFSZ. Returns false,
 * having logged the cause, if the server could not start. */
bool serve_run(struct config *config);

#endif
