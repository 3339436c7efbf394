/* Asking the running server for a checkpoint. */
#ifndef LAPSE_CLI_CHECKPOINT_H
#define LAPSE_CLI_CHECKPOINT_H

#include "server/config.h"

/* The address and the key are the configuration's. Returns the checkpoint's path, or NULL. */
const char *checkpoint_request(const struct config *config, struct arena *arena,
                               struct error *error);

#endif
