/* The API for an outbox's rows. A row is routed, authorised, decoded and decided as a request is,
 * but has no connection, and nobody reads its reply. */
#ifndef LAPSE_API_OUTBOX_CALLER_H
#define LAPSE_API_OUTBOX_CALLER_H

#include "source/outbox/config.h"

extern const struct outbox_caller api_outbox_caller;

#endif
