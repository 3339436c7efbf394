/* lapse backup */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/audit.h"
#include "admin/dump.h"
#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "cli/tool.h"
#include "store/folder.h"
#include "store/rocksdb.h"

static bool cannot_write(const char *file, struct error *error)
{
    return error_set(error, "cannot write %s: %s", file, strerror(errno));
}

static bool sync_folder_of(const char *file, struct arena *arena)
{
    int folder = open(dirname((char *)arena_copy(arena, text_of(file)).at), O_RDONLY | O_CLOEXEC);
    bool synced = folder >= 0 && fsync(folder) == 0;

    return folder >= 0 && close(folder) == 0 && synced;
}

/* Not every file system can refuse to replace, and on those the earlier check has to do. */
static bool publish(const char *draft, const char *file)
{
    return renameat2(AT_FDCWD, draft, AT_FDCWD, file, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && rename(draft, file) == 0);
}

/* The file gets its name only once it is whole and durable. */
static bool write_file(struct store *store, const char *file, struct arena *arena,
                       struct error *error)
{
    char *draft = (char *)arena_format(arena, "%s.partial-XXXXXX", file).at;
    int descriptor = mkstemp(draft);
    FILE *out = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;

    if (out == NULL) {
        return cannot_write(file, error);
    }
    bool written =
        dump_write(store, out, error) &&
        ((fsync(descriptor) == 0 && publish(draft, file) && sync_folder_of(file, arena)) ||
         cannot_write(file, error));
    fclose(out);
    if (!written) {
        unlink(draft);
    }
    return written;
}

/* Closes the store, which may be NULL. A copy of a flawed store is kept: it may be the only one. */
static bool copy(struct store *store, const char *file, struct arena *arena, struct error *error)
{
    bool piped = strcmp(file, "-") == 0;

    if (store == NULL) {
        return false;
    }
    bool copied =
        (piped ? dump_write(store, stdout, error) : write_file(store, file, arena, error)) &&
        (audit_store(store, piped ? stderr : stdout, error) ||
         error_set(error, "the backup is written, but %s", error->message));
    store->driver->close(store);
    return copied;
}

static bool copy_running(const struct config *config, const char *file, struct arena *arena,
                         struct error *error)
{
    const char *checkpoint = checkpoint_request(config, arena, error);

    if (checkpoint == NULL) {
        return false;
    }
    bool copied = copy(rocksdb_store_inspect_checkpoint(checkpoint, error), file, arena, error);
    folder_discard(checkpoint);
    return copied;
}

static bool backup(const struct config *config, const char *file, struct error *error)
{
    struct arena arena = {0};

    if (strcmp(file, "-") != 0 && access(file, F_OK) == 0) {
        return error_set(error, "%s exists already, and a backup replaces nothing", file);
    }
    bool copied = folder_is_claimed(config->store)
                      ? copy_running(config, file, &arena, error)
                      : copy(rocksdb_store_inspect(config->store, error), file, &arena, error);
    arena_free(&arena);
    return copied;
}

int backup_main(int argc, char **argv)
{
    static const struct tool tool = {"Usage: lapse backup FILE [FLAGS]\n\n"
                                     "Copy the embedded store, as it is at one moment, to a new "
                                     "file, and verify what was copied.\n"
                                     "FILE may be - for standard output. If the server is running, "
                                     "it goes on serving: run this\n"
                                     "on its machine, with its flags, variables or --config.\n",
                                     .takes_file = true, .run = backup};

    return tool_main(&tool, argc, argv);
}
