/* lapse migrate */
#include "admin/migration.h"
#include "admin/verify.h"
#include "cli/commands.h"

static bool check_store(const char *flag, const char *location, struct error *error)
{
    if (location == NULL || location[0] == '\0') {
        return error_set(error, "%s is required. Try `lapse migrate --help`.", flag);
    }
    return store_check_location(location, error) || error_set(error, "%s %s", flag, error->message);
}

/* A faithful copy of a flawed store is kept, and its flaws are reported. */
static bool fill(struct store *from, const char *target, const text_vector *spaces,
                 struct error *error)
{
    struct store *to = store_open(target, error);

    if (to == NULL) {
        return false;
    }
    bool filled = migration_run(from, to, spaces, stderr, error) &&
                  (verify_spaces(to, spaces, stdout, error) ||
                   error_set(error, "the copy is whole, but %s", error->message));
    to->driver->close(to);
    return filled;
}

static bool keep_only(const char *name, text_vector *spaces, struct error *error)
{
    if (name == NULL) {
        return spaces->count > 0 || error_set(error, "the source is empty");
    }
    for (size_t i = 0; i < spaces->count; i++) {
        if (text_equal(spaces->at[i], text_of(name))) {
            *spaces = (text_vector){&spaces->at[i], 1, 1};
            return true;
        }
    }
    return error_set(error, "the source has no namespace of that name");
}

static bool migrate(const char *source, const char *target, const char *space, struct error *error)
{
    struct store *from = store_inspect(source, error);
    struct arena arena = {0};
    text_vector spaces = {0};

    if (from == NULL) {
        return false;
    }
    bool migrated = from->driver->spaces(from, &spaces, &arena, error) &&
                    keep_only(space, &spaces, error) && fill(from, target, &spaces, error);
    arena_free(&arena);
    from->driver->close(from);
    return migrated;
}

int command_migrate(struct invocation *invocation)
{
    const char *from = invocation_value(invocation, "--from").at;
    const char *to = invocation_value(invocation, "--to").at;
    struct error *error = &invocation->error;

    if (!check_store("--from", from, error) || !check_store("--to", to, error)) {
        return EXIT_USAGE;
    }
    if (text_equal(text_of(from), text_of(to))) {
        return FAIL(EXIT_USAGE, error, "--from and --to are the same store");
    }
    return migrate(from, to, invocation_value(invocation, "--namespace").at, error) ? EXIT_OK
                                                                                    : EXIT_FAILED;
}
