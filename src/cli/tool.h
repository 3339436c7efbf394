/* What the commands that work on a store share. They take the flags, variables and file of `lapse
 * serve`, so that they find the same store. */
#ifndef LAPSE_CLI_TOOL_H
#define LAPSE_CLI_TOOL_H

#include "server/config.h"

struct tool {
    const char *usage;
    bool takes_file; /* Before the flags. It is a backup, so the store must be the embedded one. */
    bool (*run)(const struct config *config, const char *file, struct error *error);
    bool finishes_databases; /* It also has work on a shared database, and then takes no file. */
};

/* Returns the exit status. */
int tool_main(const struct tool *tool, int argc, char **argv);

#endif
