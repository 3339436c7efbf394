/* Rows from MySQL or MariaDB, read off the socket as they come. */
#include "net/mysql.h"

#include "cli/import/input.h"

static int fail_query(MYSQL *mysql, struct error *error)
{
    unsigned code = mysql_errno(mysql);
    struct text state = text_of(mysql_sqlstate(mysql));

    /* The client library's own numbers, and the states of a broken and of a killed connection. */
    bool is_in_connection = (code >= 2000 && code < 3000) || text_take(&state, TEXT("08")) ||
                            text_take(&state, TEXT("70"));

    return FAIL(is_in_connection ? EXIT_FAILED : EXIT_USAGE, error, "%s", mysql_error(mysql));
}

static int read_result(struct row_reader *reader, MYSQL *mysql, MYSQL_RES *result,
                       struct arena *arena, struct error *error)
{
    size_t count = mysql_num_fields(result);
    struct text *cells = ARENA_NEW(arena, struct text, count);
    int64_t number = 0;

    for (size_t i = 0; i < count; i++) {
        cells[i] = text_of(mysql_fetch_fields(result)[i].name);
    }
    if (!row_reader_set_headings(reader, (struct cells){cells, count}, error)) {
        return EXIT_USAGE;
    }
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)) != NULL;) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        for (size_t i = 0; i < count; i++) {
            cells[i] = (struct text){row[i], sizes[i]};
        }
        row_reader_add_row(reader, ++number, (struct cells){cells, count});
    }
    return mysql_errno(mysql) == 0 ? EXIT_OK : fail_query(mysql, error);
}

static int run_query(struct row_reader *reader, MYSQL *mysql, const char *sql, struct arena *arena,
                     struct error *error)
{
    /* The session, and not only a transaction, because a DROP would commit one and go ahead. */
    if (mysql_query(mysql, "SET SESSION TRANSACTION READ ONLY") != 0 ||
        mysql_query(mysql, sql) != 0) {
        return fail_query(mysql, error);
    }
    MYSQL_RES *result = mysql_use_result(mysql);
    if (result == NULL) {
        return mysql_errno(mysql) != 0 ? fail_query(mysql, error)
                                       : FAIL(EXIT_USAGE, error, "--query must be a SELECT");
    }
    int status = read_result(reader, mysql, result, arena, error);
    mysql_free_result(result);
    return status;
}

int input_read_mysql(struct row_reader *reader, const char *address, const char *sql,
                     struct error *error)
{
    struct arena *arena = &reader->invocation->arena;
    struct url url;
    const char *advice = url_parse(text_of(address), &url, arena);

    if (advice != NULL) {
        return FAIL(EXIT_USAGE, error, "--from %s", advice);
    }
    if (!net_mysql_check(&url, (const char *[]){NET_MYSQL_OPTION_NAMES, NULL}, error)) {
        return FAIL(EXIT_USAGE, error, "--from %s", error->message);
    }
    MYSQL *mysql = net_mysql_connect(&url, reader->invocation->timeout_ms, error);
    if (mysql == NULL) {
        return EXIT_FAILED;
    }
    int status = run_query(reader, mysql, sql, arena, error);
    mysql_close(mysql);
    return status;
}
