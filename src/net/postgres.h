/* Connecting to PostgreSQL, for stores, targets and imports alike. No wait outlasts its timeout,
 * and no error quotes the URL, which may hold a password. */
#ifndef LAPSE_NET_POSTGRES_H
#define LAPSE_NET_POSTGRES_H

#include <libpq-fe.h>

#include "base/arena.h"
#include "base/error.h"

/* The URL with its option `ca_file` in libpq's terms: that authority alone, and verify-full unless
 * it has an sslmode. NULL on failure, with an error that continues a sentence about the URL. */
const char *net_postgres_address(const char *url, struct arena *arena, struct error *error);

/* Whether libpq can read the URL. Its own complaint would quote the password. */
bool net_postgres_can_parse(const char *address);

#define POSTGRES_URL_ADVICE "must be a URL that libpq takes, with no option but libpq's and ca_file"

/* A connection in UTF-8 whose sends do not block. NULL on failure. */
PGconn *net_postgres_connect(const char *address, int64_t timeout_ms, struct error *error);

/* Whether the server takes connections at all, be it to another database or from another user. */
bool net_postgres_is_up(const char *address, int64_t timeout_ms);

/* Connections to the databases of one server, as for shards: PostgreSQL has no USE. A zeroed pool
 * is empty. */
#define POSTGRES_POOL_MAX 8

struct postgres_pool {
    struct postgres_pooled {
        char *address;
        PGconn *connection;
    } at[POSTGRES_POOL_MAX]; /* The last to be used comes first. */
};

/* The pool's connection to this address, made if need be in place of the least recently used, or of
 * one that the server has closed. It must await no answer. NULL on failure. */
PGconn *net_postgres_pool_get(struct postgres_pool *pool, const char *address, int64_t timeout_ms,
                              struct error *error);
void net_postgres_pool_close(struct postgres_pool *pool);

/* Set the error to the first line of the connection's own. */
bool net_postgres_fail(const PGconn *connection, struct error *error);

/* The same for a failed result, which may be NULL. */
bool net_postgres_fail_with(const PGconn *connection, const PGresult *result, struct error *error);

/* Wait until PQgetResult() will not block. Once this fails, the connection must be closed. */
bool net_postgres_await(PGconn *connection, int64_t timeout_ms, struct error *error);

/* The last result of what was sent, or the first that is an error; then `error` has its message.
 * NULL if the connection is lost or stalled. */
PGresult *net_postgres_result(PGconn *connection, int64_t timeout_ms, struct error *error);

static inline bool net_postgres_succeeded(const PGresult *result)
{
    return PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
}

#endif
