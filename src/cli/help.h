/* --help, written from the table of commands. */
#ifndef LAPSE_CLI_HELP_H
#define LAPSE_CLI_HELP_H

#include <stdio.h>

#include "cli/client/invocation.h"

/* "lapse stock set", or "lapse stock" until an action is chosen. */
const char *help_command(struct invocation *invocation);

void help_print_usage(FILE *out);
void help_print_command(const struct command *command);
void help_print_action(struct invocation *invocation);

#endif
