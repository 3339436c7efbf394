/* The shop's MySQL or MariaDB, through prepared statements. See sql.h. */
#include "link/mysql.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include "base/invariant.h"
#include "delivery/sql.h"

struct database {
    struct sql_target sql;
    MYSQL *connection;
};

/* A server that has become read-only was probably failed over, and its name may now be another's.
 */
static enum sql_result failure(unsigned code, const char *message, struct error *error)
{
    error_set(error, "%s", message);
    return (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || code == ER_OPTION_PREVENTS_STATEMENT ||
                   code == ER_SERVER_SHUTDOWN
               ? SQL_LOST
               : SQL_REFUSED;
}

static enum sql_result command(struct sql_target *target, const char *text, struct error *error)
{
    MYSQL *connection = ((struct database *)target)->connection;

    return link_mysql_run(connection, text_of(text))
               ? SQL_DONE
               : failure(mysql_errno(connection), mysql_error(connection), error);
}

static enum sql_result execute(struct sql_target *target, const struct sql_statement *statement,
                               const char *const *values, struct error *error)
{
    MYSQL_STMT *prepared = statement->prepared;
    MYSQL_BIND binds[SQL_PARAMETERS_MAX];

    (void)target;
    for (size_t i = 0; i < statement->count; i++) {
        const char *value = values[statement->parameters[i]];
        binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                .buffer = (void *)value,
                                .buffer_length = strlen(value)};
    }
    int status = mysql_stmt_bind_param(prepared, binds) || mysql_stmt_execute(prepared);
    bool changed = mysql_stmt_affected_rows(prepared) != 0;

    /* A CALL may give any number of results, and an error after them. */
    while (status == 0) {
        status = mysql_stmt_field_count(prepared) > 0 && mysql_stmt_store_result(prepared);
        status = status                              ? status
                 : mysql_stmt_more_results(prepared) ? mysql_stmt_next_result(prepared)
                                                     : -1;
    }
    if (status > 0) {
        return failure(mysql_stmt_errno(prepared), mysql_stmt_error(prepared), error);
    }
    return changed ? SQL_DONE : SQL_NO_ROWS;
}

/* Not INSERT IGNORE, which would also cut an id to fit a column that is too short. */
static const struct sql_dialect dialect = {
    true, "INSERT INTO", "(id) VALUES (:id) ON DUPLICATE KEY UPDATE id = id", command, execute,
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct sql_target *sql = (struct sql_target *)target;

    sql->dialect = &dialect;
    return target_check_options(target, section, (const char *[]){"ca_file", NULL}, error) &&
           sql_configure(sql, section, arena, error);
}

static bool prepare(MYSQL *connection, struct sql_statement *statement, struct error *error)
{
    if (statement->text == NULL) {
        return true;
    }
    statement->prepared = mysql_stmt_init(connection);
    INVARIANT(statement->prepared != NULL);
    if (mysql_stmt_prepare(statement->prepared, statement->text, strlen(statement->text)) != 0) {
        return error_set(error, "%s", mysql_stmt_error(statement->prepared));
    }
    return mysql_stmt_param_count(statement->prepared) == statement->count ||
           error_set(error, "the server finds other parameters in the statement than lapse does");
}

/* The server's own default for autocommit may be off, which would leave lone statements open. */
static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    database->connection = link_mysql(&target->url, target->timeout_ms, error);
    return database->connection != NULL &&
           command(&database->sql, "SET autocommit = 1", error) == SQL_DONE &&
           prepare(database->connection, &database->sql.statement, error) &&
           prepare(database->connection, &database->sql.dedupe, error);
}

static void release(struct sql_statement *statement)
{
    if (statement->prepared != NULL) {
        mysql_stmt_close(statement->prepared);
        statement->prepared = NULL;
    }
}

static void disconnect(struct target *target)
{
    struct database *database = (struct database *)target;

    mysql_close(database->connection); /* First, so that the statements have nobody to tell. */
    release(&database->sql.statement);
    release(&database->sql.dedupe);
}

const struct target_driver mysql_driver = {
    sizeof(struct database), sql_settings, 50, configure, connect_database, sql_deliver, disconnect,
};
