/* Chooses the connections to close, so that idle or slow clients cannot keep others out. */
#include "http/connection.h"

/* Replaces `idle_ms` for a connection that is closing or over the limit, and during an overload for
 * one that is in the middle of a request. */
#define SHORT_TIMEOUT_MS 2000

/* Connections over the limit. Each takes one more file descriptor. */
#define OVERFLOW_MAX 128

static bool awaits_handler(const struct connection *connection)
{
    const struct exchange *oldest = connection_oldest(connection);

    return oldest != NULL && oldest->dispatched && connection->unsent.size == 0;
}

static uint64_t timeout_ms(const struct connection *connection)
{
    const struct http_server *server = connection->server;
    bool leaving = connection->lingering || connection->is_overflow || server->stopping;
    bool midway = connection->exchange_count > 0 || connection->unsent.size > 0;
    uint64_t idle_ms = (uint64_t)server->settings.idle_ms;

    return leaving || (midway && server->overloaded) ? SHORT_TIMEOUT_MS : idle_ms;
}

/* A waiting long poll may hold a large body, or block a queue of pipelined replies. */
static void hurry_if_costly(struct connection *connection)
{
    if (connection->exchange_count > 1 || connection_oldest(connection)->pool_bytes > 0) {
        connection_visit(connection, connection->server->handler.hurry);
    }
}

static void time_out(struct connection *connection)
{
    if (awaits_handler(connection)) {
        if (connection->server->overloaded) {
            hurry_if_costly(connection);
        }
    } else if (connection->receiving != NULL && connection->unsent.size == 0) {
        request_fail(connection, HTTP_TOO_SLOW, NULL);
    } else {
        connection_close(connection);
    }
}

void shed_stalled(struct http_server *server, uint64_t now_ms)
{
    LIST_EACH (link, &server->connections) {
        struct connection *connection = OWNER_OF(link, struct connection, link);
        if (now_ms - connection->active_at_ms >= timeout_ms(connection)) {
            time_out(connection);
        }
    }
}

/* Close an overflow connection; false if the handler is working on its request. In a rush of
 * connections the loop has not read it yet, so read it here: it may carry a payment. */
static bool evict(struct connection *connection)
{
    connection_read_now(connection);
    if (!connection->finishing) {
        request_fail(connection, HTTP_OVERLOADED, NULL);
    }
    if (awaits_handler(connection) && !connection_oldest(connection)->answered) {
        return false;
    }
    connection_flush(connection);
    connection_close(connection);
    return true;
}

void shed_overflow(struct http_server *server)
{
    if (server->overflow_count <= OVERFLOW_MAX) {
        return;
    }
    struct connection *newest =
        OWNER_OF(server->overflow.previous, struct connection, overflow_link);
    LIST_EACH (link, &server->overflow) {
        struct connection *connection = OWNER_OF(link, struct connection, overflow_link);
        if (connection != newest && evict(connection)) {
            return;
        }
    }
    /* All the others are being served. This one is refused unread, so that it is safe to retry. */
    request_fail(newest, HTTP_OVERLOADED, NULL);
    evict(newest);
}
