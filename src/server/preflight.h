/* What a reload checks against the stores, before it changes anything. */
#ifndef LAPSE_SERVER_PREFLIGHT_H
#define LAPSE_SERVER_PREFLIGHT_H

#include "server/config.h"

/* `fresh` is the successor of `running`, whose namespaces the engine has. True if each new database
 * can be reached, a namespace that changes its store finds its data there, and each namespace can
 * take its new subscriptions. */
bool preflight_check(const struct config *fresh, const struct config *running,
                     struct engine *engine, struct error *error);

#endif
