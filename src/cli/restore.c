/* lapse restore */
#include <errno.h>

#include "audit/audit.h"
#include "audit/dump.h"
#include "cli/commands.h"
#include "cli/tool.h"
#include "store/rocksdb.h"

/* A faithful copy of a flawed store may be all that is left, so it is kept, and the flaws told. */
static bool restore_from(FILE *in, const char *folder, struct error *error)
{
    struct store *store = rocksdb_store_start_restore(folder, error);

    if (store == NULL) {
        return false;
    }
    bool restored = dump_read(in, store, error) && rocksdb_store_finish_restore(store, error) &&
                    (audit_store(store, stdout, error) ||
                     error_set(error, "the backup is restored, but %s", error->message));
    store->driver->close(store);
    return restored;
}

static bool restore(const struct config *config, const char *file, struct error *error)
{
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
        "A store that is in the folder already is never replaced.\n",
        true, restore};

    return tool_main(&tool, argc, argv);
}
