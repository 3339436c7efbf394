/* The subcommands. Each is given the arguments after its name, and returns the exit status. */
#ifndef LAPSE_CLI_COMMANDS_H
#define LAPSE_CLI_COMMANDS_H

enum exit_status {
    EXIT_GO_ON = -1, /* Not a status: there is more to do. */
    EXIT_OK,
    EXIT_FAILED,
    EXIT_USAGE, /* The flags, variables or file are wrong: trying again will not help. */
};

int serve_main(int argc, char **argv);
int check_main(int argc, char **argv);
int verify_main(int argc, char **argv);
int backup_main(int argc, char **argv);
int restore_main(int argc, char **argv);
int migrate_main(int argc, char **argv);

#endif
