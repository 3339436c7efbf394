/* The shop's PostgreSQL. See sql.h. Nothing is prepared by name, and settings last only for their
 * transaction, so it works through a pooler too. */
#include "net/postgres.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/shards.h"
#include "delivery/sql.h"
#include "net/sql_text.h"

#define BOOLEAN_OID 16
#define BIGINT_OID  20
#define INTEGER_OID 23
#define NUMERIC_OID 1700

/* What is sent before and after the steps. */
struct txn_commands {
    const char *begin, *commit;
};

struct database {
    struct sql_target sql;
    const char *address; /* The URL as libpq takes it. */
    struct postgres_pool pool;
    PGconn *connection; /* The pool's, for the transaction's shard. */

    /* A lone statement is a transaction already. One that cannot run inside another, such as a
     * procedure that commits, is sent bare, with settings for the session. */
    struct txn_commands usual, bare;

    /* The last :time, in the session's zone. Events come in runs that have the same. */
    size_t time_shard;
    int64_t time_ms;
    char time[64];
};

/* Whose fault an error is */

static const struct sql_state_rule state_rules[] = {
    {"40001", SQL_BUSY}, /* A serialisation failure. */
    {"40P01", SQL_BUSY}, /* A deadlock. */
    {"55P03", SQL_BUSY}, /* A wait for a lock has run out. */
    {"0A", SQL_UNFIT},   /* The statement needs what the server does not support. */
    {"3D", SQL_UNFIT},   /* The database is missing. */
    {"3F", SQL_UNFIT},   /* The schema is missing. */
    {"42", SQL_UNFIT},   /* The statement does not suit the schema or the user. */
    {"HV", SQL_UNFIT},   /* A foreign server has failed. */
    {"XX", SQL_UNFIT},   /* A table or an index is damaged. */
    {"08", SQL_LOST},    /* The connection is lost. */
    {"25", SQL_LOST},    /* The server is read-only, or has ended an idle transaction. */
    {"28", SQL_LOST},    /* The login is refused. */
    {"40", SQL_LOST},    /* The transaction was rolled back for another cause. */
    {"53", SQL_LOST},    /* The server lacks resources. */
    {"55", SQL_LOST},    /* Something is not in the state that is needed. */
    {"57", SQL_LOST},    /* The statement is cancelled, or the server shut down. */
    {"58", SQL_LOST},    /* It cannot use its files. */
    {"72", SQL_LOST},    /* The snapshot is too old. */
    {"F0", SQL_LOST},    /* Its configuration is broken. */
    {NULL, SQL_REFUSED},
};

/* The statement would end the transaction, or cannot run in one, and is the only step. */
static bool must_go_bare(const struct sql_target *sql, const char *state)
{
    return !sql->one_at_a_time && sql->script.steps.count == 1 &&
           (strcmp(state, "2D000") == 0 || strcmp(state, "25001") == 0);
}

/* No column, operator or routine takes these types. */
static bool is_type_mismatch(const char *state)
{
    static const char *const states[] = {"42725", "42804", "42846", "42883", NULL};

    return text_choice(text_of(state), states) >= 0;
}

/* `is_typed` says that the event gave some parameter its type. */
static enum sql_result classify(struct sql_target *sql, PGresult *result, bool is_typed)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (net_postgres_succeeded(result)) {
        return strcmp(PQcmdTuples(result), "0") == 0 ? SQL_NO_ROWS : SQL_DONE;
    }
    if (state == NULL) {
        return SQL_LOST;
    }
    if (must_go_bare(sql, state)) {
        sql->one_at_a_time = true;
        return SQL_AGAIN;
    }
    return is_typed && is_type_mismatch(state) ? SQL_REFUSED : sql_classify(state, state_rules);
}

/* Running */

static enum sql_result await_result(struct database *database, bool is_typed, struct error *error)
{
    PGresult *result =
        net_postgres_result(database->connection, database->sql.target.timeout_ms, error);
    enum sql_result verdict = classify(&database->sql, result, is_typed);

    PQclear(result);
    return verdict;
}

/* A `timestamp` ignores the offset in a time's text, and a `timestamptz` heeds it, so only the
 * session's own offset suits both. A cast would too, but not a procedure that takes a `timestamp`.
 * JSON has ISO 8601 whatever the DateStyle. */
static bool localize_time(struct database *database, const struct sql_value *time,
                          struct error *error)
{
    if (database->time[0] != '\0' && database->time_ms == time->integer &&
        database->time_shard == database->sql.shard) {
        return true;
    }
    PQsendQueryParams(database->connection, "SELECT to_json($1::timestamptz) #>> '{}'", 1, NULL,
                      &time->text.at, NULL, NULL, 0);
    PGresult *result =
        net_postgres_result(database->connection, database->sql.target.timeout_ms, error);
    bool found = net_postgres_succeeded(result);

    snprintf(database->time, sizeof database->time, "%s", found ? PQgetvalue(result, 0, 0) : "");
    database->time_ms = time->integer;
    database->time_shard = database->sql.shard;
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

static void send_statement(struct database *database, const struct sql_statement *statement,
                           const Oid *types, const char *const *texts)
{
    struct arena arena = {0};

    PQsendQueryParams(database->connection, sql_expand(&database->sql, statement->text, &arena),
                      (int)statement->count, types, texts, NULL, NULL, 0);
    arena_free(&arena);
}

static enum sql_result execute(struct sql_target *target, size_t step,
                               const struct sql_value *values, struct error *error)
{
    struct database *database = (struct database *)target;
    const struct sql_statement *statement = &target->script.steps.at[step];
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
    send_statement(database, statement, types, texts);
    return await_result(database, is_typed, error);
}

/* Transactions */

static enum sql_result command(struct database *database, const char *text, struct error *error)
{
    PQsendQuery(database->connection, text);
    return await_result(database, false, error);
}

/* EXPLAIN checks privileges too, which preparing does not. The nulls here have no types, so only a
 * fault of syntax, of a name or of a privilege is certain. */
static enum sql_result prepare(struct sql_target *target, size_t step, struct error *error)
{
    static const char *const certain[] = {"3F000", "42501", "42601", "42702",
                                          "42703", "42P01", NULL};
    static const char *const nulls[SQL_PARAMETERS_MAX];
    struct database *database = (struct database *)target;
    struct sql_statement statement = target->script.steps.at[step];
    struct arena arena = {0};

    if (statement.kind != SQL_KIND_CHANGE && statement.kind != SQL_KIND_QUERY) {
        return SQL_DONE;
    }
    if (command(database, "SAVEPOINT lapse", error) != SQL_DONE) {
        return SQL_LOST;
    }
    statement.text = arena_format(&arena, "EXPLAIN %s", statement.text).at;
    send_statement(database, &statement, NULL, nulls);
    arena_free(&arena);
    PGresult *result = net_postgres_result(database->connection, target->target.timeout_ms, error);
    bool is_unfit =
        text_choice(text_of(PQresultErrorField(result, PG_DIAG_SQLSTATE)), certain) >= 0;
    PQclear(result);
    return is_unfit ? SQL_UNFIT : command(database, "ROLLBACK TO lapse", error);
}

static const struct txn_commands *txn_commands_of(const struct database *database)
{
    return database->sql.one_at_a_time ? &database->bare : &database->usual;
}

/* Take the connection to the shard's database. */
static enum sql_result enter_shard(struct database *database, struct error *error)
{
    int64_t timeout_ms = database->sql.target.timeout_ms;
    struct arena arena = {0};
    const char *address = sql_expand(&database->sql, database->address, &arena);
    enum sql_result result = SQL_DONE;

    database->connection = net_postgres_pool_get(&database->pool, address, timeout_ms, error);
    if (database->connection == NULL) {
        result = shards_are_named_in(database->address) && net_postgres_is_up(address, timeout_ms)
                     ? SQL_UNFIT
                     : SQL_LOST;
    }
    arena_free(&arena);
    return result;
}

static enum sql_result begin(struct sql_target *target, struct error *error)
{
    struct database *database = (struct database *)target;
    enum sql_result result = enter_shard(database, error);

    if (result != SQL_DONE) {
        return result;
    }
    return command(database, txn_commands_of(database)->begin, error) == SQL_DONE ? SQL_DONE
                                                                                  : SQL_LOST;
}

static enum sql_result commit(struct sql_target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    return command(database, txn_commands_of(database)->commit, error);
}

/* A bare statement's own transaction is over, and so is one whose commit has failed. */
static bool roll_back(struct sql_target *target)
{
    struct database *database = (struct database *)target;
    bool is_open = PQtransactionStatus(database->connection) != PQTRANS_IDLE;

    return (!is_open && !target->one_at_a_time) ||
           command(database, is_open ? "ROLLBACK" : database->bare.commit, &(struct error){""}) ==
               SQL_DONE;
}

/* The driver */

static const struct sql_target_dialect dialect = {false,   begin,  prepare,
                                                  execute, commit, roll_back};

/* A wait for a lock ends well before the wait for an answer, or it would look like a stall. */
static const char *settings_for(const struct sql_target *sql, const char *scope,
                                struct arena *arena)
{
    struct text wait = arena_format(arena, "SET %s lock_timeout = %" PRId64, scope,
                                    MIN(sql->lock_wait_ms, sql->target.timeout_ms / 2));

    return sql->zone == NULL ? wait.at
                             : arena_format(arena, "%s; SET %s TIME ZONE %s", wait.at, scope,
                                            sql_postgres_zone(sql->zone, arena).at)
                                   .at;
}

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct database *database = (struct database *)target;
    struct sql_target *sql = &database->sql;

    sql->dialect = &dialect;
    database->address = net_postgres_address(target->address, arena, error);
    if (database->address == NULL) {
        return settings_blame(section, "url", error->message, error);
    }
    if (!net_postgres_can_parse(database->address)) {
        return settings_blame(section, "url", POSTGRES_URL_ADVICE, error);
    }
    if (!sql_configure(sql, section, arena, error)) {
        return false;
    }
    database->usual = (struct txn_commands){
        arena_format(arena, "BEGIN; %s", settings_for(sql, "LOCAL", arena)).at, "COMMIT"};
    database->bare = (struct txn_commands){settings_for(sql, "SESSION", arena),
                                           "RESET lock_timeout; RESET TIME ZONE"};
    return true;
}

/* A shard's own database is connected to when it has an event. */
static bool connect_database(struct target *target, struct error *error)
{
    struct database *database = (struct database *)target;

    database->time[0] = '\0';
    database->sql.one_at_a_time = false;
    return shards_are_named_in(database->address) || enter_shard(database, error) == SQL_DONE;
}

static void disconnect(struct target *target)
{
    net_postgres_pool_close(&((struct database *)target)->pool);
}

const struct target_driver postgres_driver = {
    sizeof(struct database), sql_settings, 50,         configure,
    connect_database,        sql_deliver,  disconnect, sql_check,
};
