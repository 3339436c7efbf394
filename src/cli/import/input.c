#include "cli/import/input.h"

#include "base/parts.h"

static const struct database {
    const char *schemes[3], *part;
    int (*read)(struct row_reader *, const char *address, const char *query, struct error *);
} databases[] = {
    {{"mysql", "mariadb"}, "MYSQL", IF_BUILT(LAPSE_WITH_MYSQL, input_read_mysql)},
    {{"postgres", "postgresql"}, "POSTGRES", IF_BUILT(LAPSE_WITH_POSTGRES, input_read_postgres)},
};

static int (*const read_csv)(struct row_reader *, const char *,
                             struct error *) = IF_BUILT(LAPSE_WITH_CSV, input_read_csv);

static int read_database(struct row_reader *reader, struct text address, struct text query,
                         struct error *error)
{
    struct text rest = address, scheme = text_split(&rest, ':');

    reader->decimal_mark = '.';
    reader->is_database = true;
    for (const struct database *kind = databases; kind < databases + COUNT_OF(databases); kind++) {
        if (text_choice(scheme, kind->schemes) >= 0) {
            int status = kind->read ? kind->read(reader, address.at, query.at, error)
                                    : FAIL(EXIT_USAGE, error, "it " PART_LEFT_OUT, kind->part);
            return status == EXIT_OK ? EXIT_OK
                                     : FAIL(status, error, "cannot read from %s: %s",
                                            kind->schemes[0], error->message);
        }
    }
    return FAIL(EXIT_USAGE, error, "--from must start with mysql:// or postgres://");
}

static int read_either(struct row_reader *reader)
{
    struct text path = invocation_value(reader->invocation, "FILE");
    struct text address = invocation_value(reader->invocation, "--from");
    struct text query = invocation_value(reader->invocation, "--query");
    struct error *error = &reader->invocation->error;

    if (path.at != NULL && query.at == NULL) {
        return read_csv ? read_csv(reader, path.at, error)
                        : FAIL(EXIT_USAGE, error, "CSV " PART_LEFT_OUT, "CSV");
    }
    if (path.at == NULL && address.at != NULL && query.at != NULL) {
        return read_database(reader, address, query, error);
    }
    return FAIL(EXIT_USAGE, error, "give either a FILE, or both --from and --query");
}

int input_read(struct row_reader *reader)
{
    struct error *error = &reader->invocation->error;
    int status = read_either(reader);

    status = status == EXIT_OK ? row_reader_take_rows(reader, error) : status;
    return status == EXIT_OK ? EXIT_OK
                             : FAIL(status, error, "%s. Nothing was changed", error->message);
}
