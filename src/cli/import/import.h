/* `lapse stock import` and `lapse orders import`. Each reads its whole source and checks every row
 * before it changes anything, in bounded memory, and is safe to run again. */
#ifndef LAPSE_CLI_IMPORT_IMPORT_H
#define LAPSE_CLI_IMPORT_IMPORT_H

#include "cli/client/invocation.h"

/* Each returns the exit status. */
int import_stock(struct invocation *invocation);
int import_orders(struct invocation *invocation);

#endif
