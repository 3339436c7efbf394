#include "net/postgres.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/memory.h"

/* The last value of an option, which is the one that libpq takes, as it is written. */
static struct text option_of(const char *url, struct text name_and_sign)
{
    struct text found = TEXT_ABSENT, rest = text_of(url);

    for (text_split(&rest, '?'); rest.at != NULL;) {
        struct text option = text_split(&rest, '&');
        found = text_take(&option, name_and_sign) ? option : found;
    }
    return found;
}

static const char *rename_ca_file(const char *url, const char *mode, struct arena *arena)
{
    struct text rest = text_of(url);
    struct buffer out = {0};

    buffer_add(&out, text_split(&rest, '?'));
    for (char mark = '?'; rest.at != NULL; mark = '&') {
        struct text option = text_split(&rest, '&');
        buffer_add_byte(&out, mark);
        if (text_take(&option, TEXT("ca_file="))) {
            buffer_add(&out, TEXT("sslrootcert="));
        }
        buffer_add(&out, option);
    }
    buffer_format(&out, "&sslmode=%s", mode);
    return buffer_move(&out, arena).at;
}

/* With an authority, `require` checks as `verify-ca` does, but not at all if the file is missing.
 * Weaker modes go on without TLS when the check fails. */
const char *net_postgres_address(const char *url, struct arena *arena, struct error *error)
{
    static const char *const modes[] = {"verify-full", "verify-ca", "require", NULL};
    struct text ca_file = option_of(url, TEXT("ca_file="));
    int mode = text_choice(text_or(option_of(url, TEXT("sslmode=")), TEXT("verify-full")), modes);

    if (ca_file.at == NULL) {
        return url;
    }
    if (ca_file.size == 0 || mode < 0 || option_of(url, TEXT("sslrootcert=")).at != NULL) {
        error_set(error, "has a ca_file, which must name a file, and goes with no sslrootcert and "
                         "no sslmode but verify-full, verify-ca or require");
        return NULL;
    }
    return rename_ca_file(url, mode == 0 ? "verify-full" : "verify-ca", arena);
}

bool net_postgres_can_parse(const char *address)
{
    PQconninfoOption *options = PQconninfoParse(address, NULL);
    bool valid = options != NULL;

    PQconninfoFree(options);
    return valid;
}

static bool fail(const char *message, struct error *error)
{
    return error_set(error, "%.*s", (int)strcspn(message, "\n"), message);
}

bool net_postgres_fail(const PGconn *connection, struct error *error)
{
    return fail(PQerrorMessage(connection), error);
}

bool net_postgres_fail_with(const PGconn *connection, const PGresult *result, struct error *error)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    return fail(message ? message : PQerrorMessage(connection), error);
}

static void log_notice(void *context, const char *message)
{
    (void)context;
    log_debug("PostgreSQL: %s", message);
}

/* Later parameters win, and the URL is dbname: it can override the first two, but not the
 * encoding. */
static const char *const login_names[] = {"connect_timeout", "application_name", "dbname",
                                          "client_encoding", NULL};

struct login {
    char timeout_s[24];
    const char *values[COUNT_OF(login_names)];
};

static const char *const *fill_login(struct login *login, const char *address, int64_t timeout_ms)
{
    *login = (struct login){.values = {login->timeout_s, "lapse", address, "UTF8", NULL}};
    snprintf(login->timeout_s, sizeof login->timeout_s, "%lld",
             (long long)(timeout_ms + 999) / 1000);
    return login->values;
}

bool net_postgres_is_up(const char *address, int64_t timeout_ms)
{
    struct login login;

    return PQpingParams(login_names, fill_login(&login, address, timeout_ms), true) == PQPING_OK;
}

PGconn *net_postgres_connect(const char *address, int64_t timeout_ms, struct error *error)
{
    struct login login;

    if (!net_postgres_can_parse(address)) {
        error_set(error, "the address " POSTGRES_URL_ADVICE);
        return NULL;
    }
    PGconn *connection =
        PQconnectdbParams(login_names, fill_login(&login, address, timeout_ms), true);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) != 0) {
        net_postgres_fail(connection, error);
        PQfinish(connection);
        return NULL;
    }
    PQsetNoticeProcessor(connection, log_notice, NULL);
    return connection;
}

static void close_pooled(struct postgres_pooled *pooled)
{
    PQfinish(pooled->connection);
    free(pooled->address);
    *pooled = (struct postgres_pooled){0};
}

/* A server that is leaving says why, and then closes the socket. Any other message that comes
 * unasked costs only a new connection. */
static bool has_hung_up(const PGconn *connection)
{
    return PQstatus(connection) != CONNECTION_OK ||
           poll(&(struct pollfd){PQsocket(connection), POLLIN, 0}, 1, 0) > 0;
}

PGconn *net_postgres_pool_get(struct postgres_pool *pool, const char *address, int64_t timeout_ms,
                              struct error *error)
{
    size_t place = 0;

    while (place < POSTGRES_POOL_MAX - 1 &&
           !text_equal(text_of(pool->at[place].address), text_of(address))) {
        place++;
    }
    struct postgres_pooled found = pool->at[place];
    if (!text_equal(text_of(found.address), text_of(address)) || has_hung_up(found.connection)) {
        close_pooled(&pool->at[place]);
        found.connection = net_postgres_connect(address, timeout_ms, error);
        if (found.connection == NULL) {
            return NULL;
        }
        found.address = memcpy(memory_new(strlen(address) + 1), address, strlen(address));
    }
    memmove(&pool->at[1], &pool->at[0], place * sizeof found);
    pool->at[0] = found;
    return found.connection;
}

void net_postgres_pool_close(struct postgres_pool *pool)
{
    for (size_t i = 0; i < POSTGRES_POOL_MAX; i++) {
        close_pooled(&pool->at[i]);
    }
}

bool net_postgres_await(PGconn *connection, int64_t timeout_ms, struct error *error)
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
    return net_postgres_fail(connection, error);
}

PGresult *net_postgres_result(PGconn *connection, int64_t timeout_ms, struct error *error)
{
    PGresult *kept = NULL;

    while (net_postgres_await(connection, timeout_ms, error)) {
        PGresult *next = PQgetResult(connection);
        if (next == NULL) {
            if (!net_postgres_succeeded(kept)) {
                net_postgres_fail_with(connection, kept, error);
            }
            return kept;
        }
        bool keep_next = kept == NULL || net_postgres_succeeded(kept);
        PQclear(keep_next ? kept : next);
        kept = keep_next ? next : kept;
    }
    PQclear(kept);
    return NULL;
}
