#include "cli/tool.h"

#include <signal.h>

#include "cli/commands.h"
#include "store/rocksdb.h"

static int run(const struct tool *tool, const struct config *config, const char *file,
               struct error *error)
{
    bool has_database = false;

    for (size_t i = 0; i < config->locations.count; i++) {
        has_database |= !rocksdb_is_location(config->locations.at[i]);
    }
    if (tool->takes_file && file == NULL && !(has_database && tool->finishes_databases)) {
        error_set(error, "name the backup's file, before any flags");
        return EXIT_USAGE;
    }
    if (file != NULL && !rocksdb_is_location(config->store)) {
        error_set(error, "the store is a shared database: use that database's own backup and "
                         "restore. After restoring it, run `lapse restore` with no file");
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN); /* Both become errors, with a message. */
    signal(SIGXFSZ, SIG_IGN);
    return tool->run(config, file, error) ? EXIT_OK : EXIT_FAILED;
}

int tool_main(const struct tool *tool, int argc, char **argv)
{
    bool has_file = tool->takes_file && argc > 0 && (argv[0][0] != '-' || argv[0][1] == '\0');
    struct config config;
    struct error error;
    int status = config_load_for_command(&config, argc - has_file, argv + has_file, tool->usage);

    if (status == EXIT_GO_ON) {
        status = run(tool, &config, has_file ? argv[0] : NULL, &error);
        if (status != EXIT_OK) {
            fflush(stdout);
            fprintf(stderr, "lapse: %s\n", error.message);
        }
    }
    config_free(&config);
    return status;
}
