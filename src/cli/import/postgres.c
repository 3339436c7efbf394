/* Rows from PostgreSQL, read off the socket as they come. */
#include "net/postgres.h"

#include "cli/import/input.h"

#define PREPARATION "SET DateStyle = ISO; BEGIN READ ONLY"

struct query {
    struct row_reader *reader;
    PGconn *connection;
    struct text *cells; /* NULL until the headings are in. */
    int64_t rows;
};

static bool take_headings(struct query *query, const PGresult *result, struct error *error)
{
    size_t count = (size_t)PQnfields(result);

    query->cells = ARENA_NEW(&query->reader->invocation->arena, struct text, count);
    for (size_t i = 0; i < count; i++) {
        query->cells[i] = text_of(PQfname(result, (int)i));
    }
    return row_reader_set_headings(query->reader, (struct cells){query->cells, count}, error);
}

static void take_row(struct query *query, const PGresult *result)
{
    int count = PQnfields(result);

    for (int i = 0; i < count; i++) {
        query->cells[i] =
            (struct text){PQgetvalue(result, 0, i), (size_t)PQgetlength(result, 0, i)};
    }
    row_reader_add_row(query->reader, ++query->rows, (struct cells){query->cells, (size_t)count});
}

/* Each row is a result of its own. Only a last, empty one shows that none is missing. */
static int take_result(struct query *query, const PGresult *result, struct error *error)
{
    ExecStatusType kind = PQresultStatus(result);
    const char *complaint = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (kind == PGRES_FATAL_ERROR) {
        bool is_in_query = text_equal(
            text_of(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED)), TEXT("ERROR"));
        return FAIL(is_in_query ? EXIT_USAGE : EXIT_FAILED, error, "%s",
                    complaint ? complaint : PQerrorMessage(query->connection));
    }
    if (kind != PGRES_SINGLE_TUPLE && kind != PGRES_TUPLES_OK) {
        return FAIL(EXIT_USAGE, error, "--query must be a SELECT");
    }
    if (query->cells == NULL && !take_headings(query, result, error)) {
        return EXIT_USAGE;
    }
    if (kind == PGRES_TUPLES_OK) {
        return EXIT_OK;
    }
    take_row(query, result);
    return EXIT_GO_ON;
}

static bool send_query(PGconn *connection, const char *sql, int64_t timeout_ms, struct error *error)
{
    PQsendQuery(connection, PREPARATION);
    PGresult *result = net_postgres_result(connection, timeout_ms, error);
    bool is_prepared = result != NULL && net_postgres_succeeded(result);

    PQclear(result);
    /* The form with parameters takes one statement, so none can end the transaction first. */
    return is_prepared && ((PQsendQueryParams(connection, sql, 0, NULL, NULL, NULL, NULL, 0) &&
                            PQsetSingleRowMode(connection)) ||
                           net_postgres_fail(connection, error));
}

int input_read_postgres(struct row_reader *reader, const char *address, const char *sql,
                        struct error *error)
{
    int64_t timeout_ms = reader->invocation->timeout_ms;

    address = net_postgres_address(address, &reader->invocation->arena, error);
    if (address == NULL) {
        return FAIL(EXIT_USAGE, error, "--from %s", error->message);
    }
    if (!net_postgres_can_parse(address)) {
        return FAIL(EXIT_USAGE, error, "--from " POSTGRES_URL_ADVICE);
    }
    struct query query = {reader, .connection = net_postgres_connect(address, timeout_ms, error)};
    int status = query.connection != NULL && send_query(query.connection, sql, timeout_ms, error)
                     ? EXIT_GO_ON
                     : EXIT_FAILED;

    while (status == EXIT_GO_ON && net_postgres_await(query.connection, timeout_ms, error)) {
        PGresult *result = PQgetResult(query.connection);
        status = take_result(&query, result, error);
        PQclear(result);
    }
    PQfinish(query.connection);
    return status == EXIT_GO_ON ? EXIT_FAILED : status;
}
