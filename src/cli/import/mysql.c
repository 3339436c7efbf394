/* Rows from MySQL or MariaDB, read off the socket as they come. */
#include "net/mysql.h"

#include "cli/import/source.h"

static int fail_query(MYSQL *mysql, struct error *error)
{
    unsigned code = mysql_errno(mysql);
    struct text state = text_of(mysql_sqlstate(mysql));

    /* The client library's own numbers, and the states of a broken and of a killed connection. */
    bool is_connections = (code >= 2000 && code < 3000) || text_take(&state, TEXT("08")) ||
                          text_take(&state, TEXT("70"));

    return FAIL(is_connections ? EXIT_FAILED : EXIT_USAGE, error, "%s", mysql_error(mysql));
}

static int read_result(struct intake *intake, MYSQL *mysql, MYSQL_RES *result, struct arena *arena,
                       struct error *error)
{
    size_t count = mysql_num_fields(result);
    struct text *cells = ARENA_NEW(arena, struct text, count);
    int64_t number = 0;

    for (size_t i = 0; i < count; i++) {
        cells[i] = text_of(mysql_fetch_fields(result)[i].name);
    }
    if (!intake_headings(intake, (struct cells){cells, count}, error)) {
        return EXIT_USAGE;
    }
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)) != NULL;) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        for (size_t i = 0; i < count; i++) {
            cells[i] = (struct text){row[i], sizes[i]};
        }
        intake_row(intake, ++number, (struct cells){cells, count});
    }
    return mysql_errno(mysql) == 0 ? EXIT_OK : fail_query(mysql, error);
}

static int run_query(struct intake *intake, MYSQL *mysql, const char *sql, struct arena *arena,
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
    int status = read_result(intake, mysql, result, arena, error);
    mysql_free_result(result);
    return status;
}

int source_read_mysql(struct intake *intake, const char *address, const char *sql,
                      struct error *error)
{
    struct arena *arena = &intake->invocation->arena;
    struct url url;
    const char *advice = url_parse(text_of(address), &url, arena);

    if (advice != NULL) {
        return FAIL(EXIT_USAGE, error, "--from %s", advice);
    }
    if (!net_mysql_check(&url, (const char *[]){LINK_MYSQL_OPTION_NAMES, NULL}, error)) {
        return FAIL(EXIT_USAGE, error, "--from %s", error->message);
    }
    MYSQL *mysql = net_mysql(&url, intake->invocation->timeout_ms, error);
    if (mysql == NULL) {
        return EXIT_FAILED;
    }
    int status = run_query(intake, mysql, sql, arena, error);
    mysql_close(mysql);
    return status;
}
