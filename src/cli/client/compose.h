/* From an action's arguments to its request. */
#ifndef LAPSE_CLI_CLIENT_COMPOSE_H
#define LAPSE_CLI_CLIENT_COMPOSE_H

#include "cli/client/invocation.h"

/* The path, with the query if the method is GET, and else the body. Both are in the invocation's
 * arena. A query ends with '?' or '&', ready for more. False if an argument is wrong. */
bool compose_request(struct invocation *invocation, struct text *path, struct text *body);

#endif
