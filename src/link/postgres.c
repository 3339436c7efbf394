#include "link/postgres.h"

#include <poll.h>
#include <stdio.h>

#include "base/log.h"

bool link_postgres_reads(const char *address)
{
    PQconninfoOption *options = PQconninfoParse(address, NULL);
    bool sound = options != NULL;

    PQconninfoFree(options);
    return sound;
}

static bool fail(const char *message, struct error *error)
{
    return error_set(error, "%.*s", (int)strcspn(message, "\n"), message);
}

bool link_postgres_fail(const PGconn *connection, struct error *error)
{
    return fail(PQerrorMessage(connection), error);
}

static void log_notice(void *context, const char *message)
{
    (void)context;
    log_debug("PostgreSQL: %s", message);
}

PGconn *link_postgres(const char *address, int64_t timeout_ms, struct error *error)
{
    /* Later ones win, so the URL can set the first two and not the last. */
    static const char *const names[] = {"connect_timeout", "application_name", "dbname",
                                        "client_encoding", NULL};
    char timeout_s[24];

    if (!link_postgres_reads(address)) {
        error_set(error, "the address " POSTGRES_URL_ADVICE);
        return NULL;
    }
    snprintf(timeout_s, sizeof timeout_s, "%lld", (long long)(timeout_ms + 999) / 1000);
    PGconn *connection =
        PQconnectdbParams(names, (const char *[]){timeout_s, "lapse", address, "UTF8", NULL}, true);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) != 0) {
        link_postgres_fail(connection, error);
        PQfinish(connection);
        return NULL;
    }
    PQsetNoticeProcessor(connection, log_notice, NULL);
    return connection;
}

bool link_postgres_await(PGconn *connection, int64_t timeout_ms, struct error *error)
{
    for (int unsent; (unsent = PQflush(connection)) >= 0;) {
        if (!PQisBusy(connection)) {
            return true;
        }
        struct pollfd wanted = {PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&wanted, 1, (int)timeout_ms) == 0) {
            return error_set(error, "the server did not answer in time");
        }
        if (!PQconsumeInput(connection)) {
            break;
        }
    }
    return link_postgres_fail(connection, error);
}

PGresult *link_postgres_result(PGconn *connection, int64_t timeout_ms, struct error *error)
{
    PGresult *kept = NULL;

    while (link_postgres_await(connection, timeout_ms, error)) {
        PGresult *next = PQgetResult(connection);
        if (next == NULL) {
            if (!link_postgres_succeeded(kept)) {
                const char *message = PQresultErrorField(kept, PG_DIAG_MESSAGE_PRIMARY);
                fail(message ? message : PQerrorMessage(connection), error);
            }
            return kept;
        }
        bool keep_next = kept == NULL || link_postgres_succeeded(kept);
        PQclear(keep_next ? kept : next);
        kept = keep_next ? next : kept;
    }
    PQclear(kept);
    return NULL;
}
