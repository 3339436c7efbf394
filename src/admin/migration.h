/* Copying namespaces from one store to another, through any two drivers.
 *
 * Invariants:
 * - The source is only read.
 * - Before a namespace's first row is written, the target gets a head that no server accepts. It
 *   keeps that until every row of every namespace has been read back and found equal. So an
 *   interrupted copy cannot be served, and can be run again. */
#ifndef LAPSE_ADMIN_MIGRATION_H
#define LAPSE_ADMIN_MIGRATION_H

#include <stdio.h>

#include "store/store.h"

/* A namespace that has rows in the target is refused before anything is written. `progress` gets a
 * line a second, and one as each stage ends. */
bool migration_run(struct store *from, struct store *to, const text_vector *spaces, FILE *progress,
                   struct error *error);

#endif
