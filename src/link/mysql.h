/* Connecting to MySQL or MariaDB. */
#ifndef LAPSE_LINK_MYSQL_H
#define LAPSE_LINK_MYSQL_H

#include <mysql.h>

#include "base/error.h"
#include "base/url.h"

/* A connection in utf8mb4 on which no wait outlasts the timeout, rounded up to a second. The URL's
 * option `ca_file` turns on TLS, with the server's name checked. NULL on failure. */
MYSQL *link_mysql(const struct url *url, int64_t timeout_ms, struct error *error);

/* Run statements, and discard their results. */
bool link_mysql_run(MYSQL *connection, struct text sql);

#endif
