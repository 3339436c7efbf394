/* An HTTP/1.1 server on one libuv loop. It knows the wire protocol and no route.
 *
 * Each request becomes an exchange, which the handler answers exactly once, at any later time and
 * whether or not the client is still there. Replies leave in the order of their requests. */
#ifndef LAPSE_HTTP_HTTP_H
#define LAPSE_HTTP_HTTP_H

#include <uv.h>

#include "base/arena.h"
#include "base/list.h"
#include "http/address.h"

#define HTTP_HEAD_BYTES_MAX (16 * KIB)

/* The memory of all requests and replies in progress. Past it, only small requests are read. */
#define HTTP_HELD_BYTES_MAX (64 * MIB)

/* Why a request could not be read. The handler words the reply, and the connection then closes. */
enum http_fault {
    HTTP_SOUND,
    HTTP_MALFORMED,
    HTTP_TOO_SLOW,
    HTTP_BODY_TOO_LARGE,
    HTTP_HEAD_TOO_LARGE,
    HTTP_OVERLOADED,
    HTTP_FAULT_COUNT
};

struct exchange {
    /* The request. */
    enum http_fault fault;
    const char *fault_cause; /* If it was malformed. */
    struct text method, target, headers, body;
    bool pipelined; /* An earlier request on its connection was still unanswered. */

    /* The handler's. The arena lives as long as the exchange. */
    struct arena arena;
    void *context;

    /* The reply. */
    int status;
    const char *content_type;
    struct text extra_headers; /* Whole lines. */
    struct buffer reply;

    /* The server's own. */
    struct list link;
    struct http_server *server;
    struct connection *connection; /* NULL once it has closed. */
    struct buffer received;        /* The target, the headers and the body. */
    size_t head_bytes, charged_bytes;
    bool dispatched, answered, invited, wants_continue, keep_alive, is_http_1_0;
};

struct http_handler {
    void *context;
    void (*request)(void *context, struct exchange *exchange);

    /* The client has stopped sending, or the server is stopping: do not keep this one waiting. */
    void (*hurry)(void *context, struct exchange *exchange);

    /* All the requests that had arrived have been passed to `request`. */
    void (*lull)(void *context);

    /* After http_stop(): every exchange is over. */
    void (*stopped)(void *context);
};

struct http_settings {
    union address address;
    int64_t connections_max, body_bytes_max;
    int64_t idle_ms; /* Also the time for a request to arrive, and for a reply to be taken. */
};

struct http_load {
    int64_t connections;
    size_t held_bytes;
};

/* NULL on failure. Either way, the loop must be run until it has nothing left. */
struct http_server *http_listen(uv_loop_t *loop, const struct http_settings *settings,
                                struct http_handler handler, struct error *error);

/* Take no more requests, answer those in progress, and then free the server. */
void http_stop(struct http_server *server);

union address http_address(const struct http_server *server);
struct http_load http_load(const struct http_server *server);

/* Take the next header off `*rest`, which starts as an exchange's `headers`. */
bool http_next_header(struct text *rest, struct text *name, struct text *value);

/* The first header of this name, in any case; absent if there is none. */
struct text http_header(struct text headers, const char *name);

/* Bring the server's count of memory up to date with what the exchange holds now. */
void http_charge(struct exchange *exchange);

/* Send the reply that has been filled in. The exchange is no longer the handler's. */
void http_reply(struct exchange *exchange);

const char *http_status_phrase(int status);

#endif
