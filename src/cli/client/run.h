/* The ways in which an action is carried out. Each returns the exit status. */
#ifndef LAPSE_CLI_CLIENT_RUN_H
#define LAPSE_CLI_CLIENT_RUN_H

#include "cli/client/invocation.h"

/* Make the action's call, and show the record that comes back. */
int run_call(struct invocation *invocation);

/* The same, with money read in the currency of the order that it names. */
int run_order_call(struct invocation *invocation);

int run_list(struct invocation *invocation);
int run_events(struct invocation *invocation);
int run_export(struct invocation *invocation);

#endif
