/* The flags of an action that calls a route, made from the fields of its request. */
#ifndef LAPSE_CLI_ROUTE_FLAGS_H
#define LAPSE_CLI_ROUTE_FLAGS_H

#include "cli/client/action.h"

/* The action's `flags`, in the arena: its own, then one for each input. A field of the path is
 * positional, and any other is --field-name, unless the action has an alias for it. */
const struct flag *route_flags(const struct action *action, struct arena *arena);

/* "--log-level" for "log_level". */
const char *flag_name(const char *name, struct arena *arena);

#endif
