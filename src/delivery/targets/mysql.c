/* The shop's MySQL or MariaDB, through prepared statements. See sql.h. */
#include "net/mysql.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdlib.h>

#include "base/invariant.h"
#include "delivery/sql.h"

#define DECIMAL_DIGITS_MAX 65

struct prepared {
    MYSQL_STMT *handle;
    bool has_failed;

    /* What each parameter has been since it was prepared; MYSQL_TYPE_NULL if nothing else. */
    enum enum_field_types types[SQL_PARAMETERS_MAX];
};

struct database {
    struct sql_target sql;
    MYSQL *connection;
    struct prepared statement, dedupe;
};

/* Whose fault an error is */

/* The server's own errors that have only the general SQLSTATE, HY000. They are numbers because the
 * library's header lacks many of MySQL's; `perror NUMBER` prints each. */
static const unsigned server_faults[] = {
    1036, 1290, 1836, 1874, 1881, 3989, /* It is read-only, probably after a failover. */
    1820, 3032, 3169, 4031,             /* It has ended the session, or will not serve it. */
    1205, 1637, 3024, 3058, 3572,       /* It is busy: a lock, a time limit. */
    1021, 1114, 1878, 3019, 3675,       /* It has no room on disk. */
    1041, 1135, 1197, 1206, 3015, 3985, /* It has no memory or threads. */
    1016, 1024, 1026, 1030, 1034,       /* It cannot use its files. */
    1194, 1195, 1712, 1877,             /* A table is damaged. */
    1180, 1598, 3100, 3781, 3782,       /* Its log or its replication has failed. */
    1356, 1412, 1449, 1615,             /* The schema is changing, or has lost a part. */
};

static bool is_server_fault(unsigned code, const char *state)
{
    static const char *const classes[] = {
        "08", "70",       /* The connection is lost, interrupted or shut down. */
        "25",             /* The transaction is read-only. */
        "40",             /* A deadlock or a conflict. */
        "28", "3D", "42", /* The statement does not suit the schema or the user. */
        NULL,
    };

    for (size_t i = 0; i < COUNT_OF(server_faults); i++) {
        if (code == server_faults[i]) {
            return true;
        }
    }
    if (code == ER_SIGNAL_EXCEPTION || code == ER_TOO_MANY_ROWS) {
        return false; /* They depend on the rows, whatever their state says. */
    }
    return (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || strcmp(state, "HY001") == 0 ||
           text_choice((struct text){state, 2}, classes) >= 0;
}

static enum sql_result connection_failure(MYSQL *connection, struct error *error)
{
    error_set(error, "%s", mysql_error(connection));
    return is_server_fault(mysql_errno(connection), mysql_sqlstate(connection)) ? SQL_LOST
                                                                                : SQL_REFUSED;
}

static enum sql_result statement_failure(struct prepared *prepared, struct error *error)
{
    MYSQL_STMT *handle = prepared->handle;

    prepared->has_failed = true;
    error_set(error, "%s", mysql_stmt_error(handle));
    return is_server_fault(mysql_stmt_errno(handle), mysql_stmt_sqlstate(handle)) ? SQL_LOST
                                                                                  : SQL_REFUSED;
}

/* Preparing and binding */

static bool prepare(MYSQL *connection, const struct sql_statement *statement, struct error *error)
{
    struct prepared *prepared = statement->prepared;

    if (prepared->handle != NULL) {
        mysql_stmt_close(prepared->handle);
    }
    prepared->handle = mysql_stmt_init(connection);
    INVARIANT(prepared->handle != NULL);
    prepared->has_failed = false;
    for (size_t i = 0; i < statement->count; i++) {
        prepared->types[i] = MYSQL_TYPE_NULL;
    }
    if (mysql_stmt_prepare(prepared->handle, statement->text, strlen(statement->text)) != 0) {
        return error_set(error, "%s", mysql_stmt_error(prepared->handle));
    }
    return mysql_stmt_param_count(prepared->handle) == statement->count ||
           error_set(error, "the server finds other parameters in the statement than lapse does");
}

/* The result points into `value`, or at `real`. */
static MYSQL_BIND bind_of(const struct sql_value *value, double *real)
{
    if (value->type == SQL_VALUE_NULL) {
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    }
    if (value->type != SQL_VALUE_TEXT && value->type != SQL_VALUE_NUMBER) {
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = (void *)&value->integer};
    }
    if (value->type == SQL_VALUE_NUMBER &&
        (value->text.size > DECIMAL_DIGITS_MAX || strpbrk(value->text.at, "eE") != NULL)) {
        *real = strtod(value->text.at, NULL); /* A DECIMAL might be cut to fit, in silence. */
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = real};
    }
    return (MYSQL_BIND){
        .buffer_type = value->type == SQL_VALUE_TEXT ? MYSQL_TYPE_STRING : MYSQL_TYPE_NEWDECIMAL,
        .buffer = (void *)value->text.at,
        .buffer_length = value->text.size,
    };
}

/* Prepare the statement again if an earlier run would affect this one. MySQL keeps the type that a
 * parameter had, so after a number it would turn "007" into 7. And after a CALL that gave rows and
 * then failed, the library expects rows again, and says "Commands out of sync". */
static bool prepare_for(MYSQL *connection, const struct sql_statement *statement,
                        const MYSQL_BIND *binds, struct error *error)
{
    struct prepared *prepared = statement->prepared;
    bool stale = prepared->has_failed;

    for (size_t i = 0; i < statement->count; i++) {
        stale |= prepared->types[i] != MYSQL_TYPE_NULL && binds[i].buffer_type != MYSQL_TYPE_NULL &&
                 binds[i].buffer_type != prepared->types[i];
    }
    if (stale && !prepare(connection, statement, error)) {
        return false;
    }
    for (size_t i = 0; i < statement->count; i++) {
        if (binds[i].buffer_type != MYSQL_TYPE_NULL) {
            prepared->types[i] = binds[i].buffer_type;
        }
    }
    return true;
}

/* Running */

static enum sql_result command(struct sql_target *target, const char *text, struct error *error)
{
    MYSQL *connection = ((struct database *)target)->connection;

    return net_mysql_run(connection, text_of(text)) ? SQL_DONE
                                                    : connection_failure(connection, error);
}

/* A CALL may give any number of results, and an error after them. */
static bool discard_results(MYSQL_STMT *handle)
{
    for (;;) {
        if (mysql_stmt_field_count(handle) > 0 && mysql_stmt_store_result(handle) != 0) {
            return false;
        }
        if (!mysql_stmt_more_results(handle)) {
            return true;
        }
        if (mysql_stmt_next_result(handle) > 0) {
            return false;
        }
    }
}

/* The warning is "Truncated incorrect DECIMAL value: '1001-2'", in the server's language. */
static bool quotes_a_value(const char *warning, const struct sql_value *values, size_t count)
{
    struct text quoted = text_of(strchr(warning, '\''));

    for (size_t i = 0; i < count && quoted.size >= 2; i++) {
        if (values[i].type == SQL_VALUE_TEXT &&
            text_equal(values[i].text, (struct text){quoted.at + 1, quoted.size - 2})) {
            return true;
        }
    }
    return false;
}

/* To MariaDB, and to MySQL outside its strict mode, the id "1001-2" equals the number 1001, with
 * only a warning. The row that it changed is then another order's. */
static enum sql_result check_warnings(MYSQL *connection, const struct sql_value *values,
                                      size_t count, struct error *error)
{
    MYSQL_RES *warnings =
        mysql_query(connection, "SHOW WARNINGS") == 0 ? mysql_store_result(connection) : NULL;
    enum sql_result result = SQL_DONE;

    if (warnings == NULL) {
        return connection_failure(connection, error);
    }
    for (MYSQL_ROW row; result == SQL_DONE && (row = mysql_fetch_row(warnings)) != NULL;) {
        int64_t code = 0;
        if (mysql_num_fields(warnings) == 3 && text_to_integer(text_of(row[1]), &code) &&
            code == ER_TRUNCATED_WRONG_VALUE && quotes_a_value(row[2], values, count)) {
            error_set(error, "%s", row[2]);
            result = SQL_REFUSED;
        }
    }
    mysql_free_result(warnings);
    return result;
}

static enum sql_result execute(struct sql_target *target, const struct sql_statement *statement,
                               const struct sql_value *values, struct error *error)
{
    MYSQL *connection = ((struct database *)target)->connection;
    struct prepared *prepared = statement->prepared;
    MYSQL_BIND binds[SQL_PARAMETERS_MAX];
    double reals[SQL_PARAMETERS_MAX];

    for (size_t i = 0; i < statement->count; i++) {
        binds[i] = bind_of(&values[i], &reals[i]);
    }
    if (!prepare_for(connection, statement, binds, error)) {
        return SQL_LOST;
    }
    if (mysql_stmt_bind_param(prepared->handle, binds) ||
        mysql_stmt_execute(prepared->handle) != 0) {
        return statement_failure(prepared, error);
    }
    bool changed = mysql_stmt_affected_rows(prepared->handle) != 0;
    if (!discard_results(prepared->handle)) {
        return statement_failure(prepared, error);
    }
    if (changed && mysql_warning_count(connection) > 0) {
        return check_warnings(connection, values, statement->count, error);
    }
    return changed ? SQL_DONE : SQL_NO_ROWS;
}

/* The driver */

/* Not INSERT IGNORE, which would also cut an id to fit a column that is too short. */
static const struct sql_target_dialect dialect = {
    true,
    "(id) VALUES (:id) ON DUPLICATE KEY UPDATE id = id",
    command,
    execute,
};

/* Any other statement, such as a CALL, may commit or roll back. Triggers and functions may not. */
static bool only_changes_rows(const char *statement)
{
    static const char *const verbs[] = {"INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", NULL};

    return sql_statement_starts_with(statement, verbs);
}

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct database *database = (struct database *)target;
    struct sql_target *sql = &database->sql;

    sql->dialect = &dialect;
    if (!net_mysql_check(&target->url, (const char *[]){NET_MYSQL_OPTION_NAMES, NULL}, error)) {
        return settings_blame(section, "url", error->message, error);
    }
    if (!sql_configure(sql, section, arena, error)) {
        return false;
    }
    sql->statement.prepared = &database->statement;
    sql->dedupe.prepared = &database->dedupe;
    sql->one_at_a_time = !only_changes_rows(sql->given);
    return true;
}

/* In a list, MariaDB compares text with a DECIMAL in floating point. Unlike MySQL, it compares an
 * integer exactly with any column, so there a number stays one. */
static void keep_listed_numbers(struct sql_statement *statement)
{
    for (size_t i = 0; i < statement->count; i++) {
        if (statement->parameters[i].place == SQL_PLACE_LIST) {
            statement->parameters[i].place = SQL_PLACE_OTHER;
        }
    }
}

/* Without autocommit, what a procedure does after a COMMIT of its own is a transaction too. */
static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;
    struct sql_target *sql = &database->sql;

    database->connection = net_mysql_connect(&target->url, target->timeout_ms, error);
    if (database->connection == NULL) {
        return false;
    }
    if (mariadb_connection(database->connection)) {
        keep_listed_numbers(&sql->statement);
    }
    return command(sql, "SET autocommit = 0", error) == SQL_DONE &&
           prepare(database->connection, &sql->statement, error) &&
           (sql->dedupe_table == NULL || prepare(database->connection, &sql->dedupe, error));
}

static void release(struct prepared *prepared)
{
    if (prepared->handle != NULL) {
        mysql_stmt_close(prepared->handle);
        prepared->handle = NULL;
    }
}

static void disconnect(struct target *target)
{
    struct database *database = (struct database *)target;

    mysql_close(database->connection); /* First, so that closing the statements sends nothing. */
    release(&database->statement);
    release(&database->dedupe);
}

const struct target_driver mysql_driver = {
    sizeof(struct database), sql_settings, 50, configure, connect_database, sql_deliver, disconnect,
};
