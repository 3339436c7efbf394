/* The shop's MySQL or MariaDB, through prepared statements. See sql.h. */
#include "net/mysql.h"

#include <errmsg.h>
#include <inttypes.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/invariant.h"
#include "base/shards.h"
#include "delivery/sql.h"

#define DECIMAL_DIGITS_MAX 65

/* Shards whose steps stay prepared. The server's max_prepared_stmt_count is for all sessions. */
#define PREPARED_SHARDS_MAX 64

/* MySQL looks for lock waits that have run out once a second. The connection outwaits that, so that
 * a lock is not taken for a stalled server. */
#define LOCK_WAIT_SLACK_MS (2 * SECOND_MS)

struct prepared {
    MYSQL_STMT *handle;
    size_t shard;
    bool has_failed;

    /* What each parameter has been since it was prepared; MYSQL_TYPE_NULL if nothing else. */
    enum enum_field_types types[SQL_PARAMETERS_MAX];
};

struct database {
    struct sql_target sql;
    MYSQL *connection;
    struct prepared *prepared; /* A shard's steps are together, and shards may share a place. */
    size_t prepared_count;

    /* A `then` calls a procedure, which could commit or roll back a part of the event's steps. In
     * an XA transaction the server refuses that. */
    bool uses_xa;
};

/* Whose fault an error is */

/* The errors that their SQLSTATE, mostly the general HY000, does not place. They are numbers
 * because the library's header lacks many of MySQL's; `perror NUMBER` prints each. */
static const struct {
    enum sql_result result;
    unsigned codes[8];
} known_errors[] = {
    {SQL_BUSY, {1020, 1205, 1613, 1614, 3058, 3572}}, /* A lock, a deadlock or a conflict. */
    {SQL_REFUSED, {1172, 1644}},                      /* They depend on the rows. */
    {SQL_UNFIT, {1356, 1412, 1449, 1615, 3989}}, /* The schema is changing, broken or read-only. */
    {SQL_UNFIT, {1034, 1194, 1195, 1712, 1877}}, /* A table is damaged. */
    {SQL_UNFIT, {1399}},                         /* A procedure would end an XA transaction. */
    {SQL_LOST, {1036, 1290, 1836, 1874, 1881}},  /* It is read-only, probably after a failover. */
    {SQL_LOST, {1820, 3032, 3169, 4031}}, /* It has ended the session, or will not serve it. */
    {SQL_LOST, {1637, 3024}},             /* It is overloaded, or a time limit has passed. */
    {SQL_LOST, {1021, 1114, 1878, 3019, 3675}},       /* It has no room on disk. */
    {SQL_LOST, {1041, 1135, 1197, 1206, 3015, 3985}}, /* It has no memory or threads. */
    {SQL_LOST, {1016, 1024, 1026, 1030}},             /* It cannot use its files. */
    {SQL_LOST, {1180, 1598, 3100, 3781, 3782}},       /* Its log or its replication has failed. */
};

static const struct sql_state_rule state_rules[] = {
    {"40", SQL_BUSY},    /* A deadlock or a conflict. */
    {"3D", SQL_UNFIT},   /* No database is selected. */
    {"42", SQL_UNFIT},   /* The statement does not suit the schema or the user. */
    {"08", SQL_LOST},    /* The connection is lost. */
    {"70", SQL_LOST},    /* It is interrupted or shut down. */
    {"25", SQL_LOST},    /* The transaction is read-only. */
    {"28", SQL_LOST},    /* The login is refused. */
    {"HY001", SQL_LOST}, /* It has no memory. */
    {NULL, SQL_REFUSED},
};

static enum sql_result classify(unsigned code, const char *state)
{
    for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
        for (const unsigned *known = known_errors[i].codes; *known != 0; known++) {
            if (code == *known) {
                return known_errors[i].result;
            }
        }
    }
    return code >= CR_MIN_ERROR && code <= CR_MAX_ERROR ? SQL_LOST
                                                        : sql_classify(state, state_rules);
}

static enum sql_result connection_failure(MYSQL *connection, struct error *error)
{
    error_set(error, "%s", mysql_error(connection));
    return classify(mysql_errno(connection), mysql_sqlstate(connection));
}

static enum sql_result statement_failure(struct prepared *prepared, struct error *error)
{
    MYSQL_STMT *handle = prepared->handle;
    unsigned code = mysql_stmt_errno(handle);

    prepared->has_failed = true;
    error_set(error, "%s%s",
              code == ER_XAER_RMFAIL
                  ? "the procedure may not start, commit or roll back a transaction: "
                  : "",
              mysql_stmt_error(handle));
    return classify(code, mysql_stmt_sqlstate(handle));
}

/* Preparing and binding */

static void release(struct prepared *prepared)
{
    if (prepared->handle != NULL) {
        mysql_stmt_close(prepared->handle);
        prepared->handle = NULL;
    }
}

static enum sql_result prepare_text(MYSQL *connection, struct prepared *prepared, const char *text,
                                    size_t count, struct error *error)
{
    prepared->handle = mysql_stmt_init(connection);
    INVARIANT(prepared->handle != NULL);
    if (mysql_stmt_prepare(prepared->handle, text, strlen(text)) != 0) {
        return statement_failure(prepared, error);
    }
    if (mysql_stmt_param_count(prepared->handle) != count) {
        error_set(error, "the server finds other parameters in the statement than lapse does");
        return SQL_UNFIT;
    }
    return SQL_DONE;
}

/* A prepared statement keeps the database that was selected for it, so only this selects one. It
 * has no values yet, so no event is the cause of a failure. */
static enum sql_result prepare(struct database *database, const struct sql_statement *statement,
                               struct prepared *prepared, struct error *error)
{
    const struct sql_target *sql = &database->sql;
    const char *name = sql->target.url.path;
    MYSQL *connection = database->connection;
    struct arena arena = {0};

    release(prepared);
    *prepared = (struct prepared){.shard = sql->shard};
    for (size_t i = 0; i < statement->count; i++) {
        prepared->types[i] = MYSQL_TYPE_NULL;
    }
    enum sql_result result =
        shards_are_named_in(name) && mysql_select_db(connection, sql_expand(sql, name, &arena)) != 0
            ? connection_failure(connection, error)
            : prepare_text(connection, prepared, sql_expand(sql, statement->text, &arena),
                           statement->count, error);
    arena_free(&arena);
    prepared->has_failed = result != SQL_DONE;
    return result == SQL_REFUSED ? SQL_UNFIT : result;
}

static bool is_stale(const struct database *database, const struct prepared *prepared)
{
    return prepared->handle == NULL || prepared->shard != database->sql.shard ||
           prepared->has_failed;
}

static struct prepared *place_of(const struct database *database, size_t step)
{
    const struct sql_target *sql = &database->sql;

    return &database->prepared[(sql->shard * sql->script.steps.count + step) %
                               database->prepared_count];
}

static enum sql_result prepare_step(struct sql_target *target, size_t step, struct error *error)
{
    struct database *database = (struct database *)target;
    struct prepared *prepared = place_of(database, step);

    return is_stale(database, prepared)
               ? prepare(database, &target->script.steps.at[step], prepared, error)
               : SQL_DONE;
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
static enum sql_result prepare_for(struct database *database, const struct sql_statement *statement,
                                   struct prepared *prepared, const MYSQL_BIND *binds,
                                   struct error *error)
{
    bool stale = is_stale(database, prepared);

    for (size_t i = 0; i < statement->count; i++) {
        stale |= prepared->types[i] != MYSQL_TYPE_NULL && binds[i].buffer_type != MYSQL_TYPE_NULL &&
                 binds[i].buffer_type != prepared->types[i];
    }
    enum sql_result result = stale ? prepare(database, statement, prepared, error) : SQL_DONE;
    for (size_t i = 0; i < statement->count; i++) {
        if (binds[i].buffer_type != MYSQL_TYPE_NULL) {
            prepared->types[i] = binds[i].buffer_type;
        }
    }
    return result;
}

/* Running */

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

static enum sql_result run(MYSQL *connection, struct prepared *prepared, MYSQL_BIND *binds,
                           const struct sql_value *values, size_t count, struct error *error)
{
    if (mysql_stmt_bind_param(prepared->handle, binds) ||
        mysql_stmt_execute(prepared->handle) != 0) {
        return statement_failure(prepared, error);
    }
    bool changed = mysql_stmt_affected_rows(prepared->handle) != 0;
    if (!discard_results(prepared->handle)) {
        return statement_failure(prepared, error);
    }
    if (changed && mysql_warning_count(connection) > 0) {
        return check_warnings(connection, values, count, error);
    }
    return changed ? SQL_DONE : SQL_NO_ROWS;
}

static enum sql_result execute(struct sql_target *target, size_t step,
                               const struct sql_value *values, struct error *error)
{
    struct database *database = (struct database *)target;
    const struct sql_statement *statement = &target->script.steps.at[step];
    struct prepared *prepared = place_of(database, step);
    MYSQL_BIND binds[SQL_PARAMETERS_MAX];
    double reals[SQL_PARAMETERS_MAX];

    for (size_t i = 0; i < statement->count; i++) {
        binds[i] = bind_of(&values[i], &reals[i]);
    }
    enum sql_result result = prepare_for(database, statement, prepared, binds, error);
    return result == SQL_DONE
               ? run(database->connection, prepared, binds, values, statement->count, error)
               : result;
}

static enum sql_result command(struct database *database, const char *text, struct error *error)
{
    return net_mysql_run(database->connection, text_of(text))
               ? SQL_DONE
               : connection_failure(database->connection, error);
}

/* Connecting */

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
static bool set_up_session(struct database *database, struct error *error)
{
    int64_t wait_s = database->sql.lock_wait_ms / SECOND_MS;
    char text[128];

    snprintf(text, sizeof text,
             "SET autocommit = 0, lock_wait_timeout = %" PRId64
             ", innodb_lock_wait_timeout = %" PRId64,
             wait_s, wait_s);
    return command(database, text, error) == SQL_DONE &&
           net_mysql_set_zone(database->connection, database->sql.zone, error);
}

/* The login names no shard's database, since that one might be missing. */
static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;
    struct sql_target *sql = &database->sql;
    struct url url = target->url;

    url.path = shards_are_named_in(url.path) ? "" : url.path;
    database->connection = net_mysql_connect(
        &url, MAX(target->timeout_ms, sql->lock_wait_ms + LOCK_WAIT_SLACK_MS), error);
    if (database->connection == NULL) {
        return false;
    }
    for (size_t i = 0; i < sql->script.steps.count && mariadb_connection(database->connection);
         i++) {
        keep_listed_numbers(&sql->script.steps.at[i]);
    }
    return set_up_session(database, error);
}

static void disconnect(struct target *target)
{
    struct database *database = (struct database *)target;

    mysql_close(database->connection); /* First, so that closing the statements sends nothing. */
    for (size_t i = 0; i < database->prepared_count; i++) {
        release(&database->prepared[i]);
    }
}

/* Transactions */

/* The session's id makes the transaction's name unique on the server. */
static enum sql_result xa_command(struct database *database, const char *verb, const char *option,
                                  struct error *error)
{
    char text[64];

    snprintf(text, sizeof text, "XA %s 'lapse-%lu' %s", verb, mysql_thread_id(database->connection),
             option);
    return command(database, text, error);
}

/* Without autocommit, the first step starts a transaction. A connection that the server has closed
 * as idle is replaced first, so that it fails no event. */
static enum sql_result begin(struct sql_target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    if (net_mysql_has_hung_up(database->connection)) {
        disconnect(&target->target);
        if (!connect_database(&target->target, error)) {
            return SQL_LOST;
        }
    }
    return !database->uses_xa || xa_command(database, "START", "", error) == SQL_DONE ? SQL_DONE
                                                                                      : SQL_LOST;
}

static enum sql_result commit(struct sql_target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    if (!database->uses_xa) {
        return command(database, "COMMIT", error);
    }
    enum sql_result result = xa_command(database, "END", "", error);
    return result == SQL_DONE ? xa_command(database, "COMMIT", "ONE PHASE", error) : result;
}

/* XA END fails after a deadlock, which has ended the transaction already. */
static bool roll_back(struct sql_target *target)
{
    struct database *database = (struct database *)target;
    struct error ignored;

    if (!database->uses_xa) {
        return command(database, "ROLLBACK", &ignored) == SQL_DONE;
    }
    return xa_command(database, "END", "", &ignored) != SQL_LOST &&
           xa_command(database, "ROLLBACK", "", &ignored) == SQL_DONE;
}

/* The driver */

static const struct sql_target_dialect dialect = {true,    begin,  prepare_step,
                                                  execute, commit, roll_back};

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
    database->prepared_count =
        MIN(sql->shards.names.count, PREPARED_SHARDS_MAX) * sql->script.steps.count;
    database->prepared = ARENA_NEW(arena, struct prepared, database->prepared_count);

    bool may_end = sql_script_may_end_transaction(&sql->script);
    database->uses_xa = may_end && sql->script.first_then != NULL;
    sql->one_at_a_time = may_end && !database->uses_xa;
    return true;
}

const struct target_driver mysql_driver = {
    sizeof(struct database), sql_settings, 50,         configure,
    connect_database,        sql_deliver,  disconnect, sql_check,
};
