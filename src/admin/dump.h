/* The backup file: the keys and values of a whole store, as lines of text. It does not depend on
 * the driver that it came from, and does not interpret the values.
 *
 *     lapse backup 1
 *     namespace NAME TOKEN HEAD      for each namespace, and then
 *     KEY VALUE                      for each of its rows, in order
 *     sha256 DIGEST                  of all the lines before this one
 *
 * Everything in capitals, except the name, is in hex. */
#ifndef LAPSE_ADMIN_DUMP_H
#define LAPSE_ADMIN_DUMP_H

#include <stdio.h>

#include "store/store.h"

bool dump_write(struct store *store, FILE *out, struct error *error);

/* Read a backup into an empty store. After a failure, what the store holds must not be used. */
bool dump_read(FILE *in, struct store *store, struct error *error);

#endif
