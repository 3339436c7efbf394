/* Asking the server on this machine for a checkpoint: a consistent copy of the embedded store,
 * which `lapse backup` can read while the server goes on writing. */
#ifndef LAPSE_CLI_CHECKPOINT_H
#define LAPSE_CLI_CHECKPOINT_H

#include "server/config.h"

/* The address and the key are the configuration's. Returns the checkpoint's folder, which is in
 * the store's and is the caller's to remove; or NULL. */
const char *checkpoint_request(const struct config *config, struct arena *arena,
                               struct error *error);

#endif
