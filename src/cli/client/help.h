/* --help, written from the table of actions. */
#ifndef LAPSE_CLI_CLIENT_HELP_H
#define LAPSE_CLI_CLIENT_HELP_H

#include "cli/client/invocation.h"

/* "lapse stock set", or "lapse stock" until an action is chosen. */
const char *help_command(struct invocation *invocation);

void help_print_group(const struct group *group);
void help_print_action(struct invocation *invocation);

#endif
