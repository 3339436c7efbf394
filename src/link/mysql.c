#include "link/mysql.h"

#include <uv.h>

#include "base/invariant.h"

static void start_library(void)
{
    INVARIANT(mysql_library_init(0, NULL, NULL) == 0);
}

MYSQL *link_mysql(const struct url *url, int64_t timeout_ms, struct error *error)
{
    static uv_once_t once = UV_ONCE_INIT;
    unsigned timeout_s = (unsigned)(timeout_ms + 999) / 1000;
    const char *ca_file = url_option(url, "ca_file");

    uv_once(&once, start_library);
    MYSQL *connection = mysql_init(NULL);
    INVARIANT(connection != NULL);
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});

    /* Left alone, the library takes "localhost" for a Unix socket and ignores the port. */
    mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){(my_bool) !!ca_file});
    if (ca_file != NULL) {
        mysql_options(connection, MYSQL_OPT_SSL_CA, ca_file);
    }
    if (!mysql_real_connect(connection, url->host, url->user, url->password,
                            url->path[0] ? url->path : NULL, (unsigned)url->port, NULL,
                            CLIENT_MULTI_RESULTS)) {
        error_set(error, "%s", mysql_error(connection));
        mysql_close(connection);
        return NULL;
    }
    return connection;
}

bool link_mysql_run(MYSQL *connection, struct text sql)
{
    int status = mysql_real_query(connection, sql.at, sql.size);

    if (status != 0) {
        return false;
    }
    while (status == 0) {
        mysql_free_result(mysql_store_result(connection));
        status = mysql_errno(connection) ? 1 : mysql_next_result(connection);
    }
    return status < 0;
}
