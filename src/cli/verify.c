/* lapse verify */
#include "audit/audit.h"
#include "cli/commands.h"
#include "cli/tool.h"
#include "store/rocksdb.h"

static bool verify(const struct config *config, const char *file, struct error *error)
{
    struct store *store = rocksdb_is_location(config->store)
                              ? rocksdb_store_inspect(config->store, error)
                              : store_open(config->store, error);

    (void)file;
    if (store == NULL) {
        return false;
    }
    bool sound = audit_store(store, stdout, error);
    store->driver->close(store);
    return sound;
}

int verify_main(int argc, char **argv)
{
    static const struct tool tool = {
        "Usage: lapse verify [FLAGS]\n\n"
        "Read all of a store that no server is using, and work out every counter, index and\n"
        "deadline again from the records. Prints each difference, and exits with 1 if there is "
        "one.\n"
        "For a running server use `lapse backup`, which checks what it copies in the same way.\n",
        false, verify};

    return tool_main(&tool, argc, argv);
}
