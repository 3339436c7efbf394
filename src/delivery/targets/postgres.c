/* The shop's PostgreSQL. See sql.h. */
#include "link/postgres.h"

#include "delivery/sql.h"

struct database {
    struct sql_target sql;
    PGconn *connection;
};

/* Errors that are no event's fault: a lost connection, a read-only server, no resources, a
 * shutdown, and a statement that is wrong for the schema. */
static bool is_the_servers(const char *state)
{
    static const char *const classes[] = {"08", "25", "53", "57", "42", NULL};

    return state == NULL || text_choice((struct text){state, 2}, classes) >= 0;
}

static enum sql_result outcome(struct database *database, struct error *error)
{
    PGresult *result =
        link_postgres_result(database->connection, database->sql.target.timeout_ms, error);
    enum sql_result verdict =
        is_the_servers(PQresultErrorField(result, PG_DIAG_SQLSTATE)) ? SQL_LOST : SQL_REFUSED;

    if (link_postgres_succeeded(result)) {
        verdict = strcmp(PQcmdTuples(result), "0") == 0 ? SQL_NO_ROWS : SQL_DONE;
    }
    PQclear(result);
    return verdict;
}

static enum sql_result command(struct sql_target *target, const char *text, struct error *error)
{
    PQsendQuery(((struct database *)target)->connection, text);
    return outcome((struct database *)target, error);
}

/* Nothing is prepared by name, so it works through a pooler too. */
static enum sql_result execute(struct sql_target *target, const struct sql_statement *statement,
                               const char *const *values, struct error *error)
{
    const char *bound[SQL_PARAMETERS_MAX];

    for (size_t i = 0; i < statement->count; i++) {
        bound[i] = values[statement->parameters[i]];
    }
    PQsendQueryParams(((struct database *)target)->connection, statement->text,
                      (int)statement->count, NULL, bound, NULL, NULL, 0);
    return outcome((struct database *)target, error);
}

static const struct sql_dialect dialect = {
    false, "INSERT INTO", "(id) VALUES (:id) ON CONFLICT (id) DO NOTHING", command, execute,
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct sql_target *sql = (struct sql_target *)target;

    sql->dialect = &dialect;
    return link_postgres_reads(target->address)
               ? sql_configure(sql, section, arena, error)
               : settings_blame(section, "url", POSTGRES_URL_ADVICE, error);
}

static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    database->connection = link_postgres(target->address, target->timeout_ms, error);
    return database->connection != NULL;
}

static void disconnect(struct target *target)
{
    PQfinish(((struct database *)target)->connection);
}

const struct target_driver postgres_driver = {
    sizeof(struct database), sql_settings, 50, configure, connect_database, sql_deliver, disconnect,
};
