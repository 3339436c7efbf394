/* Ownership of a data folder. */
#ifndef LAPSE_STORE_FOLDER_H
#define LAPSE_STORE_FOLDER_H

#include "base/error.h"

/* Make `path` and its parents durably if they are missing, and lock it against other processes.
 * Returns a descriptor that holds the lock until it is closed or the process dies; -1 on failure.
 */
int folder_claim(const char *path, struct error *error);

#endif
