/* The way in from main(), which is there even in a build that leaves the client out. */
#ifndef LAPSE_CLI_ENTRY_H
#define LAPSE_CLI_ENTRY_H

/* Run `lapse GROUP ...`, given the arguments after GROUP. Returns the exit status. */
int client_main(const char *group, char **argv);

#endif
