/* The last step of a restore: starting each namespace's grace period; see core/order/restore.h. */
#ifndef LAPSE_ADMIN_GRACE_H
#define LAPSE_ADMIN_GRACE_H

#include <stdio.h>

#include "store/store.h"

/* Writes a line to `report` for each namespace that has open orders. */
bool grace_begin(struct store *store, FILE *report, struct error *error);

#endif
