/* PostgreSQL as a source. Whatever a statement needs is set for its own transaction, and nothing is
 * prepared by name, so it works through a pooler too. */
#include "net/postgres.h"

#include <inttypes.h>

#include "base/shards.h"
#include "net/sql_text.h"
#include "source/database.h"

struct postgres_database {
    struct database database;
    struct postgres_pool pool;
};

static const struct {
    Oid oid;
    enum column_type type;
} types[] = {
    {16, COLUMN_BOOLEAN},      /* boolean */
    {20, COLUMN_NUMBER},       /* bigint */
    {21, COLUMN_NUMBER},       /* smallint */
    {23, COLUMN_NUMBER},       /* integer */
    {700, COLUMN_NUMBER},      /* real */
    {701, COLUMN_NUMBER},      /* double precision */
    {1700, COLUMN_NUMBER},     /* numeric */
    {114, COLUMN_JSON},        /* json */
    {3802, COLUMN_JSON},       /* jsonb */
    {1082, COLUMN_LOCAL_TIME}, /* date */
    {1114, COLUMN_LOCAL_TIME}, /* timestamp */
    {1184, COLUMN_INSTANT},    /* timestamptz */
};

static bool configure(struct database_settings *settings, struct arena *arena, struct error *error)
{
    settings->address = net_postgres_address(settings->address, arena, error);

    return settings->address != NULL &&
           (net_postgres_can_parse(settings->address) || error_set(error, POSTGRES_URL_ADVICE));
}

static void disconnect(struct database *database)
{
    net_postgres_pool_close(&((struct postgres_database *)database)->pool);
}

/* The server's own time limit comes first, with the clearer error. */
static int64_t wait_ms(const struct query *query)
{
    return query->database->settings->timeout_ms + 1000;
}

static bool command(PGconn *connection, const struct query *query, const char *text,
                    struct error *error)
{
    PQsendQuery(connection, text);
    PGresult *result = net_postgres_result(connection, wait_ms(query), error);
    bool succeeded = net_postgres_succeeded(result);

    PQclear(result);
    return succeeded;
}

static bool begin(PGconn *connection, struct query *query, struct error *error)
{
    const struct database_settings *settings = query->database->settings;
    struct text zone =
        settings->zone ? sql_zone_command(settings->zone, false, &query->arena) : TEXT("");
    struct text text = arena_format(
        &query->arena,
        "BEGIN ISOLATION LEVEL READ COMMITTED %s; SET LOCAL DateStyle = "
        "ISO; SET LOCAL statement_timeout = %" PRId64 "; %s%s",
        query->changes_rows ? "" : "READ ONLY", settings->timeout_ms,
        query->is_by_index ? "SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; " : "",
        zone.at);

    return command(connection, query, text.at, error);
}

static void take_columns(struct query *query, const PGresult *result)
{
    for (int i = 0; i < PQnfields(result); i++) {
        struct query_column column = {arena_copy(&query->arena, text_of(PQfname(result, i))),
                                      COLUMN_TEXT};
        for (size_t known = 0; known < COUNT_OF(types); known++) {
            column.type = types[known].oid == PQftype(result, i) ? types[known].type : column.type;
        }
        *ARENA_PUSH(&query->arena, query->columns) = column;
    }
}

static void take_row(struct query *query, const PGresult *result, struct text *cells)
{
    for (int i = 0; i < PQnfields(result); i++) {
        struct text cell = {PQgetvalue(result, 0, i), (size_t)PQgetlength(result, 0, i)};
        cells[i] = PQgetisnull(result, 0, i) ? TEXT_ABSENT : cell;
    }
    query->on_row(query, cells);
}

/* Each row is a result of its own, and a last one says how the statement ended. */
static bool read_rows(PGconn *connection, struct query *query, struct error *error)
{
    struct text *cells = NULL;
    bool succeeded = true;

    while (succeeded && net_postgres_await(connection, wait_ms(query), error)) {
        PGresult *result = PQgetResult(connection);
        if (result == NULL) {
            return true;
        }
        bool is_row = PQresultStatus(result) == PGRES_SINGLE_TUPLE;
        succeeded = is_row || net_postgres_succeeded(result) ||
                    net_postgres_fail_with(connection, result, error);
        query_note_state(query, PQresultErrorField(result, PG_DIAG_SQLSTATE));
        if (succeeded && cells == NULL) {
            take_columns(query, result);
            cells = ARENA_NEW(&query->arena, struct text, query->columns.count);
        }
        if (is_row && query->on_row != NULL) {
            take_row(query, result, cells);
        }
        PQclear(result);
    }
    return false;
}

/* A parameter has no type, so it takes its column's. */
static bool execute(PGconn *connection, struct query *query, struct error *error)
{
    size_t count = query->parameters.count;
    const char **values = ARENA_NEW(&query->arena, const char *, count);

    for (size_t i = 0; i < count; i++) {
        values[i] = query->parameters.at[i].value.at;
    }
    if (!PQsendQueryParams(connection, query->text.at, (int)count, NULL, values, NULL, NULL, 0) ||
        !PQsetSingleRowMode(connection)) {
        return net_postgres_fail(connection, error);
    }
    return read_rows(connection, query, error);
}

static PGconn *connection_for(struct query *query, struct text shard, struct error *error)
{
    const struct database_settings *settings = query->database->settings;
    struct postgres_pool *pool = &((struct postgres_database *)query->database)->pool;
    const char *address = shards_expand(settings->address, shard, &query->arena);

    return net_postgres_pool_get(pool, address, settings->timeout_ms, error);
}

/* The failed statement has one more result, which is NULL. */
static bool roll_back(PGconn *connection, const struct query *query)
{
    struct error ignored;

    return net_postgres_await(connection, wait_ms(query), &ignored) &&
           PQgetResult(connection) == NULL && command(connection, query, "ROLLBACK", &ignored);
}

static bool run(struct query *query, struct text shard, struct error *error)
{
    PGconn *connection = connection_for(query, shard, error);
    bool succeeded = connection != NULL && begin(connection, query, error) &&
                     execute(connection, query, error) &&
                     command(connection, query, "COMMIT", error);

    if (!succeeded && connection != NULL &&
        !(query->has_bad_value && roll_back(connection, query))) {
        disconnect(query->database);
    }
    return succeeded;
}

const struct database_driver postgres_database_driver = {
    sizeof(struct postgres_database),    false, configure, run, disconnect,
    .connections_max = POSTGRES_POOL_MAX};
