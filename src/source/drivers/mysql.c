/* MySQL or MariaDB as a source. One connection serves the databases of all shards. */
#include "net/mysql.h"

#include <inttypes.h>

#include "base/invariant.h"
#include "base/shards.h"
#include "source/database.h"

#define BINARY_CHARSET 63

/* Any number or time fits. The library would round one that did not. */
#define CELL_BYTES_USUAL 512

struct mysql_database {
    struct database database;
    MYSQL *connection;
    struct buffer selected; /* The name of the database in use. */
};

/* Where the library puts one cell. */
struct cell_buffer {
    struct buffer bytes;
    unsigned long size;
    my_bool is_null;
};

/* Connecting */

static bool configure(struct database_settings *settings, struct arena *arena, struct error *error)
{
    (void)arena;
    return net_mysql_check(&settings->url, (const char *[]){NET_MYSQL_OPTION_NAMES, NULL}, error);
}

static void disconnect(struct database *database)
{
    struct mysql_database *mysql = (struct mysql_database *)database;

    mysql_close(mysql->connection);
    mysql->connection = NULL;
    buffer_free(&mysql->selected);
}

/* The server's defaults may be to keep one snapshot for ever, or to read uncommitted rows. */
static bool set_up_session(MYSQL *connection, const struct database_settings *settings,
                           struct arena *arena, struct error *error)
{
    int64_t timeout_s = (settings->timeout_ms + 999) / 1000;
    bool is_mariadb = mariadb_connection(connection);
    const struct text commands[] = {
        arena_format(arena, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ%s",
                     settings->is_read_only ? ", READ ONLY" : ""),
        arena_format(arena,
                     "SET autocommit = 1, lock_wait_timeout = %" PRId64
                     ", innodb_lock_wait_timeout = %" PRId64 ", %s = %" PRId64,
                     timeout_s, timeout_s, is_mariadb ? "max_statement_time" : "max_execution_time",
                     is_mariadb ? timeout_s : settings->timeout_ms),
    };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!net_mysql_run(connection, commands[i])) {
            return error_set(error, "%s", mysql_error(connection));
        }
    }
    return net_mysql_set_zone(connection, settings->zone, error);
}

static bool enter_shard(struct mysql_database *mysql, struct text shard, struct arena *arena,
                        struct error *error)
{
    const struct database_settings *settings = mysql->database.settings;
    struct url url = settings->url;

    url.path = shards_expand(url.path, shard, arena);
    if (mysql->connection != NULL && net_mysql_has_hung_up(mysql->connection)) {
        disconnect(&mysql->database);
    }
    if (mysql->connection == NULL) {
        /* The server's own time limit comes first, with the clearer error. */
        mysql->connection = net_mysql_connect(&url, settings->timeout_ms + 1000, error);
        if (mysql->connection == NULL ||
            !set_up_session(mysql->connection, settings, arena, error)) {
            return false;
        }
    } else if (!text_equal(buffer_text(&mysql->selected), text_of(url.path)) &&
               mysql_select_db(mysql->connection, url.path) != 0) {
        return error_set(error, "%s", mysql_error(mysql->connection));
    }
    mysql->selected.size = 0;
    buffer_add(&mysql->selected, text_of(url.path));
    return true;
}

/* Parameters */

/* A number is not sent as text, which the server would compare in floating point. */
static MYSQL_BIND bind_of(const struct parameter *parameter, int64_t *integer)
{
    bool is_number = parameter->type == COLUMN_NUMBER;

    if (is_number && text_to_integer(parameter->value, integer)) {
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = integer};
    }
    return (MYSQL_BIND){.buffer_type = is_number ? MYSQL_TYPE_NEWDECIMAL : MYSQL_TYPE_STRING,
                        .buffer = (void *)parameter->value.at,
                        .buffer_length = parameter->value.size};
}

static bool execute(MYSQL_STMT *statement, struct query *query)
{
    size_t count = query->parameters.count;
    MYSQL_BIND *binds = ARENA_NEW(&query->arena, MYSQL_BIND, count);
    int64_t *integers = ARENA_NEW(&query->arena, int64_t, count);

    for (size_t i = 0; i < count; i++) {
        binds[i] = bind_of(&query->parameters.at[i], &integers[i]);
    }
    return (count == 0 || mysql_stmt_bind_param(statement, binds) == 0) &&
           mysql_stmt_execute(statement) == 0;
}

/* Results */

static enum column_type type_of(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TIMESTAMP:
        return COLUMN_INSTANT;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
        return COLUMN_LOCAL_TIME;
    case MYSQL_TYPE_JSON:
        return COLUMN_JSON;
    case MYSQL_TYPE_BIT:
        return COLUMN_NUMBER;
    case MYSQL_TYPE_TIME:
        return COLUMN_TEXT;
    default:
        if (IS_NUM(field->type)) {
            return COLUMN_NUMBER;
        }
        return field->charsetnr == BINARY_CHARSET ? COLUMN_BYTES : COLUMN_TEXT;
    }
}

static void spell_bits(struct cell_buffer *cell)
{
    uint64_t number = 0;

    for (size_t i = 0; i < cell->bytes.size; i++) {
        number = number << 8 | (unsigned char)cell->bytes.at[i];
    }
    cell->bytes.size = 0;
    buffer_format(&cell->bytes, "%" PRIu64, number);
}

/* `usual` is where the library has put the cell, or as much of it as fits. */
static struct text take_cell(MYSQL_STMT *statement, unsigned column, const MYSQL_BIND *usual,
                             struct cell_buffer *cell, bool is_bits)
{
    if (cell->is_null) {
        return TEXT_ABSENT;
    }
    cell->bytes.size = 0;
    if (cell->size <= CELL_BYTES_USUAL) {
        buffer_add(&cell->bytes, (struct text){usual->buffer, cell->size});
    } else {
        MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_STRING,
                            .buffer = buffer_reserve(&cell->bytes, cell->size),
                            .buffer_length = cell->size};
        INVARIANT(mysql_stmt_fetch_column(statement, &whole, column, 0) == 0);
        cell->bytes.size = cell->size;
    }
    if (is_bits) {
        spell_bits(cell);
    }
    return buffer_text(&cell->bytes);
}

/* The rows are read off the socket one at a time. */
static bool read_rows(MYSQL_STMT *statement, const MYSQL_FIELD *fields, struct query *query)
{
    struct arena *arena = &query->arena;
    unsigned count = mysql_stmt_field_count(statement);
    MYSQL_BIND *binds = ARENA_NEW(arena, MYSQL_BIND, count);
    struct cell_buffer *buffers = ARENA_NEW(arena, struct cell_buffer, count);
    struct text *cells = ARENA_NEW(arena, struct text, count);

    for (unsigned i = 0; i < count; i++) {
        struct query_column column = {arena_copy(arena, text_of(fields[i].name)),
                                      type_of(&fields[i])};
        *ARENA_PUSH(arena, query->columns) = column;
        binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                .buffer = arena_alloc(arena, CELL_BYTES_USUAL),
                                .buffer_length = CELL_BYTES_USUAL,
                                .length = &buffers[i].size,
                                .is_null = &buffers[i].is_null};
    }
    int status = mysql_stmt_bind_result(statement, binds) ? 1 : mysql_stmt_fetch(statement);
    for (; status == 0 || status == MYSQL_DATA_TRUNCATED; status = mysql_stmt_fetch(statement)) {
        for (unsigned i = 0; i < count; i++) {
            cells[i] =
                take_cell(statement, i, &binds[i], &buffers[i], fields[i].type == MYSQL_TYPE_BIT);
        }
        if (query->on_row != NULL) {
            query->on_row(query, cells);
        }
    }
    for (unsigned i = 0; i < count; i++) {
        buffer_free(&buffers[i].bytes);
    }
    return status == MYSQL_NO_DATA;
}

static bool read_result(MYSQL_STMT *statement, struct query *query)
{
    MYSQL_RES *result = mysql_stmt_result_metadata(statement);
    bool succeeded = result == NULL || read_rows(statement, mysql_fetch_fields(result), query);

    mysql_free_result(result);
    return succeeded;
}

/* The library leaves an error that comes between rows on the connection. */
static bool fail(MYSQL_STMT *statement, struct query *query, struct error *error)
{
    MYSQL *connection = ((struct mysql_database *)query->database)->connection;
    bool is_own = mysql_stmt_errno(statement) != 0;

    query_note_state(query, is_own ? mysql_stmt_sqlstate(statement) : mysql_sqlstate(connection));
    return error_set(error, "%s", is_own ? mysql_stmt_error(statement) : mysql_error(connection));
}

static bool run_prepared(MYSQL_STMT *statement, struct query *query, struct error *error)
{
    if (mysql_stmt_prepare(statement, query->text.at, query->text.size) == 0) {
        if (mysql_stmt_param_count(statement) != query->parameters.count) {
            return error_set(error, "the server finds a ? in the query, which takes no parameters");
        }
        if (execute(statement, query) && read_result(statement, query)) {
            return true;
        }
    }
    return fail(statement, query, error);
}

static bool run(struct query *query, struct text shard, struct error *error)
{
    struct mysql_database *mysql = (struct mysql_database *)query->database;

    if (!enter_shard(mysql, shard, &query->arena, error)) {
        disconnect(query->database);
        return false;
    }
    MYSQL_STMT *statement = mysql_stmt_init(mysql->connection);
    INVARIANT(statement != NULL);
    bool succeeded = run_prepared(statement, query, error);
    if (!succeeded && !query->has_bad_value) {
        disconnect(query->database); /* First, so that closing the statement sends nothing. */
    }
    mysql_stmt_close(statement);
    return succeeded;
}

const struct database_driver mysql_database_driver = {
    sizeof(struct mysql_database), true, configure, run, disconnect, .connections_max = 1};
