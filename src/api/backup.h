/* The server's part in `lapse backup`. */
#ifndef LAPSE_API_BACKUP_H
#define LAPSE_API_BACKUP_H

#include "api/api.h"

/* A checkpoint holds every namespace, so it takes an admin's key for all of them. */
bool backup_allows_key(const struct api_settings *settings, const struct key *key);

#endif
