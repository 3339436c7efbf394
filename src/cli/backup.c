/* lapse backup and lapse restore */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "admin/dump.h"
#include "admin/grace.h"
#include "admin/verify.h"
#include "cli/checkpoint.h"
#include "cli/commands.h"
#include "store/folder.h"
#include "store/rocksdb.h"

/* A file is a backup of the embedded store. Only a restore of databases goes without one. */
static bool check_file(const struct config *config, const char *file, struct error *error)
{
    if (file == NULL) {
        error_set(error, "name the backup's file");
        return false;
    }
    return rocksdb_is_location(config->store) ||
           error_set(error, "the store is a shared database: use that database's own backup and "
                            "restore. After restoring it, run `lapse restore` with no file");
}

/* Backup */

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

/* NFS and some other file systems lack RENAME_NOREPLACE. There, only the check in command_backup()
 * protects an existing file. */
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
        (verify_store(store, piped ? stderr : stdout, error) ||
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

int command_backup(struct invocation *invocation, struct config *config)
{
    const char *file = invocation_value(invocation, "FILE").at;
    struct arena *arena = &invocation->arena;
    struct error *error = &invocation->error;

    if (!check_file(config, file, error)) {
        return EXIT_USAGE;
    }
    if (strcmp(file, "-") != 0 && access(file, F_OK) == 0) {
        return FAIL(EXIT_FAILED, error, "%s exists already, and a backup replaces nothing", file);
    }
    bool copied = folder_is_claimed(config->store)
                      ? copy_running(config, file, arena, error)
                      : copy(rocksdb_store_inspect(config->store, error), file, arena, error);
    return copied ? EXIT_OK : EXIT_FAILED;
}

/* Restore */

/* A faithful copy of a flawed store may be all that is left, so it is kept and its flaws are
 * reported. */
static bool verify_restored(struct store *store, struct error *error)
{
    return verify_store(store, stdout, error) ||
           error_set(error, "the backup is restored, but %s", error->message);
}

/* For a database whose own tool has put the data back: start the grace, and verify. */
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

int command_restore(struct invocation *invocation, struct config *config)
{
    const char *file = invocation_value(invocation, "FILE").at;
    struct error *error = &invocation->error;
    bool has_database = false;

    for (size_t i = 0; file == NULL && i < config->locations.count; i++) {
        if (!rocksdb_is_location(config->locations.at[i]) && config_is_first_in_store(config, i)) {
            has_database = true;
            if (!finish_database(config->locations.at[i], error)) {
                return EXIT_FAILED;
            }
        }
    }
    if (has_database) {
        return EXIT_OK;
    }
    if (!check_file(config, file, error)) {
        return EXIT_USAGE;
    }
    FILE *in = strcmp(file, "-") == 0 ? stdin : fopen(file, "re");
    if (in == NULL) {
        return FAIL(EXIT_FAILED, error, "cannot read %s: %s", file, strerror(errno));
    }
    bool restored = restore_from(in, config->store, error);
    fclose(in);
    return restored ? EXIT_OK : EXIT_FAILED;
}
