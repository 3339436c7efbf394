#include "cli/commands.h"
#include "cli/help.h"

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_print_usage(stderr);
        return EXIT_USAGE;
    }
    if (text_choice(text_of(argv[1]), (const char *[]){"help", "--help", "-h", NULL}) < 0) {
        return command_run(argc - 1, argv + 1);
    }
    if (argc == 2 || argv[2][0] == '-' || strcmp(argv[2], "help") == 0) {
        help_print_usage(stdout);
        return EXIT_OK;
    }
    /* `lapse help orders import` is `lapse orders import --help`. */
    return argc > 3 ? command_run(3, (char *[]){argv[2], argv[3], "--help", NULL})
                    : command_run(2, (char *[]){argv[2], "--help", NULL});
}
