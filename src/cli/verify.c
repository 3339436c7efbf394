/* lapse verify */
#include "admin/audit.h"
#include "cli/commands.h"
#include "cli/tool.h"

static bool verify_store(const char *location, struct error *error)
{
    struct store *store = store_inspect(location, error);

    if (store == NULL) {
        return false;
    }
    bool sound = audit_store(store, stdout, error);
    store->driver->close(store);
    return sound;
}

/* Each store that a namespace is in, once. */
static bool verify(const struct config *config, const char *file, struct error *error)
{
    bool sound = true;

    (void)file;
    for (size_t i = 0; i < config->locations.count && sound; i++) {
        sound =
            !config_is_first_in_store(config, i) || verify_store(config->locations.at[i], error);
    }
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
        .run = verify};

    return tool_main(&tool, argc, argv);
}
