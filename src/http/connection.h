/* What the files of the HTTP server share. Nothing outside them includes this. */
#ifndef LAPSE_HTTP_CONNECTION_H
#define LAPSE_HTTP_CONNECTION_H

#include <llhttp.h>
#include <stdatomic.h>

#include "http/http.h"

/* Requests of one connection in progress. At this many, it is not read until some are answered. */
#define PIPELINE_MAX 128

/* A request up to this size is read however busy the server is, so that payments get through. */
#define SMALL_REQUEST_BYTES (8 * KIB)

/* What a connection may hold without drawing on the pool. */
#define SHARE_BYTES (SMALL_REQUEST_BYTES + 4 * KIB)

struct http_server {
    uv_tcp_t listener;
    uv_prepare_t before_poll;
    uv_timer_t ticker;
    int open_handles;
    bool stopping;

    struct http_settings settings;
    struct http_handler handler;
    llhttp_settings_t parser_settings;
    atomic_size_t pool_bytes;
    size_t exchange_count;
    int64_t socket_count; /* Connections, and those that libuv has yet to finish closing. */
    int64_t regular_count, overflow_count;
    bool overloaded; /* Memory or connections ran out since the last tick. */
    uint64_t next_log_ms;
    struct list connections;
    struct list overflow; /* The connections over the limit, oldest first. */
    struct list to_flush; /* Connections that may have something to send. */

    /* Shared by all connections, so that an idle one holds no buffer. */
    char input[64 * KIB];
    struct buffer output;
    char date[32];
};

struct connection {
    uv_tcp_t socket;
    uv_write_t write;
    uv_shutdown_t shutdown;
    struct http_server *server;
    struct list link, overflow_link, flush_link;

    llhttp_t parser;
    struct list exchanges; /* Oldest first. */
    size_t exchange_count;
    struct exchange *receiving; /* The last of them, if its request is still arriving. */
    struct buffer unparsed;     /* What was read beyond a full pipeline. */
    struct buffer unsent;       /* What the socket would not take at once. */
    uint64_t active_at_ms;

    bool is_overflow; /* It is over the limit, and may make one request. */
    bool paused;      /* The pipeline is full. */
    bool finishing;   /* It takes no more requests, and closes after the last reply. */
    bool peer_done;   /* The client has closed its side. */
    bool lingering;   /* We have closed ours. */
};

static inline void pool_recount(struct http_server *server, size_t was_bytes, size_t is_bytes)
{
    if (is_bytes != was_bytes) {
        atomic_fetch_add_explicit(&server->pool_bytes, is_bytes - was_bytes, memory_order_relaxed);
    }
}

static inline struct exchange *connection_oldest(const struct connection *connection)
{
    return connection->exchange_count > 0
               ? OWNER_OF(connection->exchanges.next, struct exchange, link)
               : NULL;
}

/* connection.c */

/* The caller gives it its socket, and then starts it or closes it. */
struct connection *connection_new(struct http_server *server);
void connection_start(struct connection *connection);

void connection_flush_soon(struct connection *connection);
void connection_flush(struct connection *connection);

/* Read what has arrived, without waiting for the event loop. */
void connection_read_now(struct connection *connection);

/* Call `visit` for each of its exchanges that the handler has. */
void connection_visit(struct connection *connection,
                      void (*visit)(void *context, struct exchange *exchange));

/* Take no more requests, and close after the last reply. */
void connection_finish(struct connection *connection);

/* Exchanges that the handler still has are detached, and freed when they are answered. */
void connection_close(struct connection *connection);

/* shedding.c */

/* Time out the clients that have been inactive for too long. */
void shed_stalled(struct http_server *server, uint64_t now_ms);

/* If there are too many overflow connections, close one. */
void shed_overflow(struct http_server *server);

/* request.c */
void request_init_settings(llhttp_settings_t *settings);

/* Returns how much was used, which is all unless the pipeline fills. */
size_t request_parse(struct connection *connection, struct text input);

/* Have the handler answer with a fault, whether or not a request has begun. */
void request_fail(struct connection *connection, enum http_fault fault, const char *cause);

/* exchange.c */
struct exchange *exchange_new(struct connection *connection);
void exchange_free(struct exchange *exchange);

/* Let it outlive its connection. */
void exchange_detach(struct exchange *exchange);
void exchange_write_reply(const struct exchange *exchange, bool last, struct buffer *out);

#endif
