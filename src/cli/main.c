#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "cli/commands.h"
#include "cli/entry.h"
#include "server/serve.h"

static int print_help(int argc, char **argv);

static int print_version(int argc, char **argv)
{
    (void)argc, (void)argv;
    puts("lapse " LAPSE_VERSION);
    return EXIT_OK;
}

static const struct command {
    const char *name, *flag, *summary;
    int (*run)(int argc, char **argv); /* NULL for a group of the client's. */
} commands[] = {
    {"serve", NULL, "Run the server", serve_main},
    {"check", NULL, "Check the configuration and its keys, without starting", check_main},
    {"demo", NULL, "Watch a flash sale on a throwaway server, and buy from it", NULL},
    {"stock", NULL, "List, set, adjust, import and export a running server's stock", NULL},
    {"orders", NULL, "Find, place, cancel, extend, refund, import and export its orders", NULL},
    {"sales", NULL, "Set up, watch, pause and end its sales", NULL},
    {"tasks", NULL, "Find, add, reschedule and cancel its tasks", NULL},
    {"events", NULL, "Print or follow its event log", NULL},
    {"subscriptions", NULL, "See its subscriptions' lag and dead letters, and steer them", NULL},
    {"refunds", NULL, "List, resolve and export its refunds", NULL},
    {"namespace", NULL, "See its nodes and their settings, and end a restore's grace", NULL},
    {"verify", NULL, "Check a store's counters, indexes and deadlines", verify_main},
    {"backup", NULL, "Copy the store to a file, whether or not the server is running", backup_main},
    {"restore", NULL, "Make a store from a backup", restore_main},
    {"migrate", NULL, "Copy a stopped deployment from one store to another", migrate_main},
    {"version", "--version", "Print the version", print_version},
    {"help", "--help", "Print this, or a command's flags: `lapse help serve`", print_help},
};

static void print_usage(FILE *out)
{
    fputs("lapse holds stock for unpaid orders, closes them on time, and fires delayed tasks.\n\n"
          "Usage: lapse COMMAND [FLAGS]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fprintf(out, "  %-14s %s\n", commands[i].name, commands[i].summary);
    }
}

static int run(const char *word, int argc, char **argv)
{
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (strcmp(word, command->name) == 0 ||
            (command->flag && strcmp(word, command->flag) == 0)) {
            return command->run ? command->run(argc, argv) : client_main(command->name, argv);
        }
    }
    fprintf(stderr, "lapse: there is no command \"%s\"%s. Try `lapse help`.\n", word,
            word[0] == '-' ? ", and flags come after one" : "");
    return EXIT_USAGE;
}

/* `lapse help orders import` is `lapse orders import --help`. */
static int print_help(int argc, char **argv)
{
    if (argc == 0 || argv[0][0] == '-') {
        print_usage(stdout);
        return EXIT_OK;
    }
    char *words[] = {argv[1], "--help", NULL};
    return argc > 1 ? run(argv[0], 2, words) : run(argv[0], 1, words + 1);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    return run(strcmp(argv[1], "-h") == 0 ? "help" : argv[1], argc - 2, argv + 2);
}
