/* The last step of a restore: giving each namespace its grace; see core/restore.h. */
#ifndef LAPSE_AUDIT_GRACE_H
#define LAPSE_AUDIT_GRACE_H

#include <stdio.h>

#include "store/store.h"

/* Writes a line to `report` for each namespace that has open orders. */
bool grace_begin(struct store *store, FILE *report, struct error *error);

#endif
