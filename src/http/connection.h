/* What the files of the HTTP server share. Nothing outside them includes this. */
#ifndef LAPSE_HTTP_CONNECTION_H
#define LAPSE_HTTP_CONNECTION_H

#include <llhttp.h>

#include "http/http.h"

/* Requests of one connection in progress. At this many, it is not read until some are answered. */
#define PIPELINE_MAX 128

struct http_server {
    uv_tcp_t listener;
    uv_prepare_t before_poll;
    uv_timer_t ticker;
    int open_handles;
    bool stopping;

    struct http_settings settings;
    struct http_handler handler;
    llhttp_settings_t parser_settings;
    struct http_load load;
    size_t exchange_count;
    struct list connections;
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
    struct list link, flush_link;

    llhttp_t parser;
    struct list exchanges; /* Oldest first. */
    size_t exchange_count;
    struct exchange *receiving; /* The last of them, if its request is still arriving. */
    struct buffer unparsed;     /* What was read beyond a full pipeline. */
    struct buffer unsent;       /* What the socket would not take at once. */
    uint64_t active_at_ms;

    bool paused;    /* The pipeline is full. */
    bool finishing; /* It takes no more requests, and closes after the last reply. */
    bool peer_done; /* The client has closed its side. */
    bool lingering; /* We have closed ours. */
};

/* connection.c */
void connection_accept(struct http_server *server);
void connection_flush_soon(struct connection *connection);
void connection_flush(struct connection *connection);
void connection_check_time(struct connection *connection, uint64_t now_ms);
void connection_finish(struct connection *connection);

/* request.c */
void request_init_settings(llhttp_settings_t *settings);

/* Returns how much was used, which is all unless the pipeline fills. */
size_t request_parse(struct connection *connection, struct text input);

/* Have the handler answer with a fault, whether or not a request has begun. */
void request_fail(struct connection *connection, enum http_fault fault, const char *cause);

/* exchange.c */
struct exchange *exchange_new(struct connection *connection);
void exchange_free(struct exchange *exchange);
void exchange_detach(struct exchange *exchange);
void exchange_write_reply(const struct exchange *exchange, bool last, struct buffer *out);

#endif
