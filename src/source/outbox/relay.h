/* The relay is a running outbox. Each round reads a page of the waiting rows, makes their calls in
 * the order of their ids, and then deletes or marks the rows. It has no cursor, so a row that
 * commits late is in a later page.
 *
 * Invariant: a row is deleted or marked only once its call is durable. */
#ifndef LAPSE_SOURCE_OUTBOX_RELAY_H
#define LAPSE_SOURCE_OUTBOX_RELAY_H

#include "source/outbox/config.h"

extern const struct source_type outbox_type;

#endif
