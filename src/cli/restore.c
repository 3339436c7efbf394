/* lapse restore */
#include <errno.h>

#include "admin/audit.h"
#include "admin/dump.h"
#include "admin/grace.h"
#include "cli/commands.h"
#include "cli/tool.h"
#include "store/rocksdb.h"

/* A faithful copy of a flawed store may be all that is left, so it is kept, and the flaws told. */
static bool verify_restored(struct store *store, struct error *error)
{
    return audit_store(store, stdout, error) ||
           error_set(error, "the backup is restored, but %s", error->message);
}

/* The database's own tool has put the data back. */
static bool finish_database(const char *location, struct error *error)
{
    struct store *store = store_inspect(location, error);

    if (store == NULL) {
        return false;
    }
    bool finished = grace_begin(store, stdout, error) && verify_restored(store, error);
    store->driver->close(store);
    return finished;
}

static bool finish_databases(const struct config *config, struct error *error)
{
    bool finished = true;

    for (size_t i = 0; i < config->locations.count && finished; i++) {
        const char *location = config->locations.at[i];
        finished = rocksdb_is_location(location) || !config_is_first_in_store(config, i) ||
                   finish_database(location, error);
    }
    return finished;
}

static bool restore_from(FILE *in, const char *folder, struct error *error)
{
    struct store *store = rocksdb_store_start_restore(folder, error);

    if (store == NULL) {
        return false;
    }
    bool restored = dump_read(in, store, error) && grace_begin(store, stdout, error) &&
                    rocksdb_store_finish_restore(store, error) && verify_restored(store, error);
    store->driver->close(store);
    return restored;
}

static bool restore(const struct config *config, const char *file, struct error *error)
{
    if (file == NULL) {
        return finish_databases(config, error);
    }
    FILE *in = strcmp(file, "-") == 0 ? stdin : fopen(file, "re");

    if (in == NULL) {
        return error_set(error, "cannot read %s: %s", file, strerror(errno));
    }
    bool restored = restore_from(in, config->store, error);
    fclose(in);
    return restored;
}

int restore_main(int argc, char **argv)
{
    static const struct tool tool = {
        "Usage: lapse restore FILE [FLAGS]\n\n"
        "Make a new store from a backup, and verify it. FILE may be - for standard input.\n"
        "A store that is in the folder already is never replaced.\n"
        "No order from the backup then expires for restore_grace, since it may have been paid.\n"
        "For a shared database, restore it with its own tool, and then run this with no FILE.\n",
        true, restore, .finishes_databases = true};

    return tool_main(&tool, argc, argv);
}
