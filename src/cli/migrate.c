/* lapse migrate */
#include <signal.h>
#include <stdlib.h>

#include "admin/audit.h"
#include "admin/migration.h"
#include "cli/commands.h"

static const char usage[] =
    "Usage: lapse migrate --from STORE --to STORE [--namespace NAME]\n\n"
    "Copy a stopped deployment to another store, read the copy back, and verify it. A STORE is a\n"
    "folder or the URL of a database. The source is left as it is. No server can use the target\n"
    "until the copy is whole; if this is cut short, run it again.\n\n"
    "  --from       The store to read; or LAPSE_MIGRATE_FROM, which keeps a password out of `ps`\n"
    "  --to         The store to fill; or LAPSE_MIGRATE_TO\n"
    "  --namespace  Copy only this one (all)";

struct flags {
    const char *from, *to, *space;
};

static const char **flag_named(struct flags *flags, struct text name)
{
    if (text_equal(name, TEXT("--from"))) {
        return &flags->from;
    }
    if (text_equal(name, TEXT("--to"))) {
        return &flags->to;
    }
    return text_equal(name, TEXT("--namespace")) ? &flags->space : NULL;
}

static bool check_store(const char *flag, const char *location, struct error *error)
{
    if (location == NULL || location[0] == '\0') {
        return error_set(error, "%s is required. Try `lapse migrate --help`.", flag);
    }
    return store_check_location(location, error) || error_set(error, "%s %s", flag, error->message);
}

/* A word that is out of place is not quoted, since it could be a URL with a password. */
static bool read_flags(struct flags *flags, int argc, char **argv, struct error *error)
{
    *flags = (struct flags){getenv("LAPSE_MIGRATE_FROM"), getenv("LAPSE_MIGRATE_TO"), NULL};
    for (int i = 0; i < argc; i++) {
        struct text value = text_of(argv[i]);
        const char **into = flag_named(flags, text_split(&value, '='));
        if (into == NULL) {
            return error_set(error, "argument %d is not --from, --to or --namespace", i + 1);
        }
        if (value.at == NULL && i + 1 == argc) {
            return error_set(error, "%s needs a value", argv[i]);
        }
        *into = value.at ? value.at : argv[++i];
    }
    return check_store("--from", flags->from, error) && check_store("--to", flags->to, error) &&
           (!text_equal(text_of(flags->from), text_of(flags->to)) ||
            error_set(error, "--from and --to are the same store"));
}

/* A faithful copy of a flawed store is kept, and the flaws told. */
static bool fill(struct store *from, const char *target, const text_vector *spaces,
                 struct error *error)
{
    struct store *to = store_open(target, error);

    if (to == NULL) {
        return false;
    }
    bool filled = migration_run(from, to, spaces, stderr, error) &&
                  (audit_spaces(to, spaces, stdout, error) ||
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

static bool migrate(const struct flags *flags, struct error *error)
{
    struct store *from = store_inspect(flags->from, error);
    struct arena arena = {0};
    text_vector spaces = {0};

    if (from == NULL) {
        return false;
    }
    bool migrated = from->driver->spaces(from, &spaces, &arena, error) &&
                    keep_only(flags->space, &spaces, error) &&
                    fill(from, flags->to, &spaces, error);
    arena_free(&arena);
    from->driver->close(from);
    return migrated;
}

int migrate_main(int argc, char **argv)
{
    struct flags flags;
    struct error error;
    int status = EXIT_USAGE;

    for (int i = 0; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            puts(usage);
            return EXIT_OK;
        }
    }
    if (read_flags(&flags, argc, argv, &error)) {
        signal(SIGPIPE, SIG_IGN); /* Both become errors, with a message. */
        signal(SIGXFSZ, SIG_IGN);
        status = migrate(&flags, &error) ? EXIT_OK : EXIT_FAILED;
    }
    if (status != EXIT_OK) {
        fflush(stdout);
        fprintf(stderr, "lapse: %s\n", error.message);
    }
    return status;
}
