/* The verifier, which checks a store against itself: every value is decoded, and every counter,
 * index and deadline is derived again from the records. It only reads, and its memory does not grow
 * with the store. */
#ifndef LAPSE_ADMIN_VERIFY_H
#define LAPSE_ADMIN_VERIFY_H

#include <stdio.h>

#include "store/store.h"

/* Write a line for each difference and one for each namespace. Fails if there is a difference, or
 * the store cannot be read. */
bool verify_store(struct store *store, FILE *report, struct error *error);

/* The same for some of its namespaces. */
bool verify_spaces(struct store *store, const text_vector *spaces, FILE *report,
                   struct error *error);

#endif
