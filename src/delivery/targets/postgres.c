/* The shop's PostgreSQL. See sql.h. */
#include "net/postgres.h"

#include <stdio.h>

#include "delivery/sql.h"

#define BOOLEAN_OID 16
#define BIGINT_OID  20
#define INTEGER_OID 23
#define NUMERIC_OID 1700

struct database {
    struct sql_target sql;
    const char *address; /* The URL as libpq takes it. */
    PGconn *connection;

    /* The last :time, in the session's zone. Events come in runs that have the same. */
    int64_t time_ms;
    char time[64];
};

/* Whether an error is no event's fault, by the class of its SQLSTATE. */
static bool is_server_fault(const char *state)
{
    static const char *const classes[] = {
        "08", "57",       /* The connection is lost, cancelled or shut down. */
        "25",             /* The server is read-only, or has ended an idle transaction. */
        "40", "55", "72", /* A deadlock, a lock or a conflict. */
        "53", "58", "XX", /* It lacks resources, or its files are damaged. */
        "F0", "HV",       /* Its configuration or a foreign server has failed. */
        "0A", "28", "3D", "3F", "42", /* The statement does not suit the schema or the user. */
        NULL,
    };

    return state == NULL || text_choice((struct text){state, 2}, classes) >= 0;
}

/* No column, operator or routine takes these types. */
static bool is_type_mismatch(const char *state)
{
    static const char *const states[] = {"42725", "42804", "42846", "42883", NULL};

    return text_choice(text_of(state), states) >= 0;
}

/* `is_typed` says that the event gave some parameter its type. */
static enum sql_result classify(PGresult *result, bool is_typed)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (net_postgres_succeeded(result)) {
        return strcmp(PQcmdTuples(result), "0") == 0 ? SQL_NO_ROWS : SQL_DONE;
    }
    return is_server_fault(state) && !(is_typed && is_type_mismatch(state)) ? SQL_LOST
                                                                            : SQL_REFUSED;
}

static enum sql_result await_result(struct database *database, bool is_typed, struct error *error)
{
    PGresult *result =
        net_postgres_result(database->connection, database->sql.target.timeout_ms, error);
    enum sql_result verdict = classify(result, is_typed);

    PQclear(result);
    return verdict;
}

static enum sql_result command(struct sql_target *target, const char *text, struct error *error)
{
    PQsendQuery(((struct database *)target)->connection, text);
    return await_result((struct database *)target, false, error);
}

/* A `timestamp` ignores the offset in a time's text, and a `timestamptz` heeds it, so only the
 * session's own offset suits both. A cast would too, but not a procedure that takes a `timestamp`.
 * JSON has ISO 8601 whatever the DateStyle. */
static bool localize_time(struct database *database, const struct sql_value *time,
                          struct error *error)
{
    if (database->time[0] != '\0' && database->time_ms == time->integer) {
        return true;
    }
    PQsendQueryParams(database->connection, "SELECT to_json($1::timestamptz) #>> '{}'", 1, NULL,
                      &time->text.at, NULL, NULL, 0);
    PGresult *result =
        net_postgres_result(database->connection, database->sql.target.timeout_ms, error);
    bool found = net_postgres_succeeded(result);

    snprintf(database->time, sizeof database->time, "%s", found ? PQgetvalue(result, 0, 0) : "");
    database->time_ms = time->integer;
    PQclear(result);
    return found;
}

/* The type that the value would have as a literal. With 0, its place decides. */
static Oid type_of(const struct sql_value *value)
{
    switch (value->type) {
    case SQL_VALUE_BOOLEAN:
        return BOOLEAN_OID;
    case SQL_VALUE_INTEGER:
        return value->integer >= INT32_MIN && value->integer <= INT32_MAX ? INTEGER_OID
                                                                          : BIGINT_OID;
    case SQL_VALUE_NUMBER:
        return NUMERIC_OID;
    default:
        return 0;
    }
}

/* Nothing is prepared by name, so it works through a pooler too. */
static enum sql_result execute(struct sql_target *target, const struct sql_statement *statement,
                               const struct sql_value *values, struct error *error)
{
    struct database *database = (struct database *)target;
    const char *texts[SQL_PARAMETERS_MAX];
    Oid types[SQL_PARAMETERS_MAX];
    bool is_typed = false;

    for (size_t i = 0; i < statement->count; i++) {
        const struct sql_value *value = &values[i];
        if (text_of(value->text.at).size != value->text.size) {
            error_set(error, "a string has \\u0000 in it, which PostgreSQL cannot take");
            return SQL_REFUSED;
        }
        if (value->type == SQL_VALUE_TIME && !localize_time(database, value, error)) {
            return SQL_LOST;
        }
        texts[i] = value->type == SQL_VALUE_TIME ? database->time : value->text.at;
        types[i] = type_of(value);
        is_typed |= types[i] != 0;
    }
    PQsendQueryParams(database->connection, statement->text, (int)statement->count, types, texts,
                      NULL, NULL, 0);
    return await_result(database, is_typed, error);
}

static const struct sql_target_dialect dialect = {
    false,
    "(id) VALUES (:id) ON CONFLICT (id) DO NOTHING",
    command,
    execute,
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct database *database = (struct database *)target;

    database->sql.dialect = &dialect;
    database->address = net_postgres_address(target->address, arena, error);
    if (database->address == NULL) {
        return settings_blame(section, "url", error->message, error);
    }
    return net_postgres_can_parse(database->address)
               ? sql_configure(&database->sql, section, arena, error)
               : settings_blame(section, "url", POSTGRES_URL_ADVICE, error);
}

static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    database->time[0] = '\0';
    database->connection = net_postgres_connect(database->address, target->timeout_ms, error);
    return database->connection != NULL;
}

static void disconnect(struct target *target)
{
    PQfinish(((struct database *)target)->connection);
}

const struct target_driver postgres_driver = {
    sizeof(struct database), sql_settings, 50, configure, connect_database, sql_deliver, disconnect,
};
