#include "cli/import/source.h"

#include "base/parts.h"

static const struct database {
    const char *schemes[3], *part;
    int (*read)(struct intake *, const char *address, const char *query, struct error *);
} databases[] = {
    {{"mysql", "mariadb"}, "MYSQL", IF_BUILT(LAPSE_WITH_MYSQL, source_read_mysql)},
    {{"postgres", "postgresql"}, "POSTGRES", IF_BUILT(LAPSE_WITH_POSTGRES, source_read_postgres)},
};

static int (*const read_csv)(struct intake *, const char *,
                             struct error *) = IF_BUILT(LAPSE_WITH_CSV, source_read_csv);

static int read_database(struct intake *intake, struct text address, struct text query,
                         struct error *error)
{
    struct text rest = address, scheme = text_split(&rest, ':');

    intake->decimal_mark = '.';
    intake->is_database = true;
    for (const struct database *kind = databases; kind < databases + COUNT_OF(databases); kind++) {
        if (text_choice(scheme, kind->schemes) >= 0) {
            int status = kind->read ? kind->read(intake, address.at, query.at, error)
                                    : FAIL(EXIT_USAGE, error, "it " PART_LEFT_OUT, kind->part);
            return status == EXIT_OK ? EXIT_OK
                                     : FAIL(status, error, "cannot read from %s: %s",
                                            kind->schemes[0], error->message);
        }
    }
    return FAIL(EXIT_USAGE, error, "--from must start with mysql:// or postgres://");
}

static int read_either(struct intake *intake)
{
    struct text path = invocation_value(intake->invocation, "FILE");
    struct text address = invocation_value(intake->invocation, "--from");
    struct text query = invocation_value(intake->invocation, "--query");
    struct error *error = &intake->invocation->error;

    if (path.at != NULL && query.at == NULL) {
        return read_csv ? read_csv(intake, path.at, error)
                        : FAIL(EXIT_USAGE, error, "CSV " PART_LEFT_OUT, "CSV");
    }
    if (path.at == NULL && address.at != NULL && query.at != NULL) {
        return read_database(intake, address, query, error);
    }
    return FAIL(EXIT_USAGE, error, "give either a FILE, or both --from and --query");
}

int source_read(struct intake *intake)
{
    struct error *error = &intake->invocation->error;
    int status = read_either(intake);

    if (status != EXIT_OK) {
        return FAIL(status, error, "%s. Nothing was changed", error->message);
    }
    intake_finish(intake);
    return EXIT_OK;
}
