/* The subcommands. Each is given the arguments after its name, and returns the exit status. */
#ifndef LAPSE_CLI_COMMANDS_H
#define LAPSE_CLI_COMMANDS_H

#include "base/exit_status.h"

int check_main(int argc, char **argv);
int verify_main(int argc, char **argv);
int backup_main(int argc, char **argv);
int restore_main(int argc, char **argv);
int migrate_main(int argc, char **argv);

#endif
