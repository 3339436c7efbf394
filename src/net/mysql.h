/* Connecting to MySQL or MariaDB, for stores, targets and imports alike. A URL that asks for TLS
 * never gets a connection without it, whatever the version of the client library. */
#ifndef LAPSE_NET_MYSQL_H
#define LAPSE_NET_MYSQL_H

#include <mysql.h>

#include "base/error.h"
#include "base/url.h"

/* `ssl-mode` is MySQL's own. `ca_file` replaces the system's authorities; alone, it means
 * VERIFY_IDENTITY. */
#define NET_MYSQL_OPTION_NAMES "ssl-mode", "ca_file"

/* Whether the URL's options agree, and are all among `option_names`, which end with NULL. An error
 * continues a sentence about the URL. */
bool net_mysql_check(const struct url *url, const char *const *option_names, struct error *error);

/* A connection in utf8mb4 on which no wait outlasts the timeout, rounded up to a second. The URL
 * must have passed the check. NULL on failure. */
MYSQL *net_mysql_connect(const struct url *url, int64_t timeout_ms, struct error *error);

/* Run statements, and discard their results. */
bool net_mysql_run(MYSQL *connection, struct text sql);

/* Whether the server has closed a connection that awaits no answer. It does not wait. */
bool net_mysql_has_hung_up(MYSQL *connection);

/* Give the session a zone that sql_check_zone() has passed, unless it is NULL. */
bool net_mysql_set_zone(MYSQL *connection, const char *zone, struct error *error);

#endif
