/* Makes a configuration that has just been loaded the successor of the one in force.
 *
 * Invariants of the successor:
 * - Its own store is that of the one in force, whatever its file says.
 * - A namespace with the same name and store has the same index, node and open store. Any other has
 *   an index that the one in force does not use, and no store yet.
 * - A component whose section, files and namespace are the same is shared between the two. */
#ifndef LAPSE_SERVER_SUCCESSION_H
#define LAPSE_SERVER_SUCCESSION_H

#include "server/config.h"

/* False if `fresh` must not take over. It does no I/O, and changes nothing that is running. */
bool succession_arrange(struct config *fresh, const struct config *running, struct error *error);

#endif
