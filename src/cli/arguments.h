/* The one flag parser, for every command. A flag is --name, --name VALUE or --name=VALUE, and is
 * never abbreviated, so that adding a flag breaks no script. "-" and "-3" are values, and so is
 * every word after "--". */
#ifndef LAPSE_CLI_ARGUMENTS_H
#define LAPSE_CLI_ARGUMENTS_H

#include "cli/client/invocation.h"

/* Choose the action of the invocation's command, which is argv[0], and read its arguments. Returns
 * EXIT_GO_ON, EXIT_OK after printing help, or EXIT_USAGE. Not for threads: getopt has globals. */
int arguments_parse(struct invocation *invocation, int argc, char **argv);

#endif
