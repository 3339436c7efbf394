/* Which clients to give up on, so that those who only take up room cannot keep others out. */
#include "http/connection.h"

/* In place of `idle_ms`, for a client that is leaving or that is in the way. */
#define HASTE_MS 2000

/* Each takes a file descriptor beyond the limit on connections. */
#define GUESTS_MAX 128

/* Whether the next move is the handler's, and not the client's. */
static bool is_our_turn(const struct connection *connection)
{
    const struct exchange *oldest = connection_oldest(connection);

    return oldest != NULL && oldest->dispatched && connection->unsent.size == 0;
}

static uint64_t patience_ms(const struct connection *connection)
{
    const struct http_server *server = connection->server;
    bool leaving = connection->lingering || connection->is_guest || server->stopping;
    bool midway = connection->exchange_count > 0 || connection->unsent.size > 0;
    uint64_t idle_ms = (uint64_t)server->settings.idle_ms;

    return leaving || (midway && server->turned_away) ? HASTE_MS : idle_ms;
}

/* A long poll can be the front for a large body, or for a queue of replies. */
static void hurry_if_costly(struct connection *connection)
{
    if (connection->exchange_count > 1 || connection_oldest(connection)->pool_bytes > 0) {
        connection_visit(connection, connection->server->handler.hurry);
    }
}

static void give_up_on(struct connection *connection)
{
    if (is_our_turn(connection)) {
        if (connection->server->turned_away) {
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
        if (now_ms - connection->active_at_ms >= patience_ms(connection)) {
            give_up_on(connection);
        }
    }
}

/* False if it has made a request that the handler is working on. In a rush of connections the loop
 * has had no turn to read in, so we look for ourselves: it may have brought a payment. */
static bool dismiss(struct connection *guest)
{
    connection_read_now(guest);
    if (!guest->finishing) {
        request_fail(guest, HTTP_OVERLOADED, NULL);
    }
    if (is_our_turn(guest) && !connection_oldest(guest)->answered) {
        return false;
    }
    connection_flush(guest);
    connection_close(guest);
    return true;
}

void shed_guest(struct http_server *server)
{
    if (server->guest_count <= GUESTS_MAX) {
        return;
    }
    struct connection *newest = OWNER_OF(server->guests.previous, struct connection, guest_link);
    LIST_EACH (link, &server->guests) {
        struct connection *guest = OWNER_OF(link, struct connection, guest_link);
        if (guest != newest && dismiss(guest)) {
            return;
        }
    }
    /* All the others are being served. This one is refused unread, so that it is safe to retry. */
    request_fail(newest, HTTP_OVERLOADED, NULL);
    dismiss(newest);
}
