#include "http/connection.h"

#include <stdlib.h>

#include "base/invariant.h"
#include "base/memory.h"

#define WRITE_BYTES_MAX (256 * KIB) /* Before the last reply of one write. */

static uv_stream_t *stream_of(struct connection *connection)
{
    return (uv_stream_t *)&connection->socket;
}

static bool is_closed(struct connection *connection)
{
    return uv_is_closing((uv_handle_t *)&connection->socket);
}

/* Replace what a connection keeps for later, and count it against the pool. */
static void set_kept(struct connection *connection, struct buffer *kept, struct text bytes)
{
    struct buffer copy = {0};

    buffer_add(&copy, bytes);
    pool_recount(connection->server, kept->size, bytes.size);
    buffer_free(kept);
    *kept = copy;
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;

    set_kept(connection, &connection->unparsed, TEXT_ABSENT);
    set_kept(connection, &connection->unsent, TEXT_ABSENT);
    INVARIANT(connection->exchange_count == 0);
    connection->server->socket_count--;
    free(connection);
}

void connection_visit(struct connection *connection,
                      void (*visit)(void *context, struct exchange *exchange))
{
    LIST_EACH (link, &connection->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);
        if (exchange->dispatched && !exchange->answered) {
            visit(connection->server->handler.context, exchange);
        }
    }
}

void connection_finish(struct connection *connection)
{
    connection->finishing = true;
    if (connection->receiving != NULL) {
        exchange_free(connection->receiving);
    }
    connection_visit(connection, connection->server->handler.hurry);
    connection_flush_soon(connection);
}

void connection_close(struct connection *connection)
{
    struct http_server *server = connection->server;

    if (is_closed(connection)) {
        return;
    }
    connection_finish(connection);
    LIST_EACH (link, &connection->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);
        (exchange->answered ? exchange_free : exchange_detach)(exchange);
    }
    --*(connection->is_overflow ? &server->overflow_count : &server->regular_count);
    list_remove(&connection->flush_link);
    list_remove(&connection->overflow_link);
    list_remove(&connection->link);
    uv_close((uv_handle_t *)&connection->socket, on_closed);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    struct http_server *server = ((struct connection *)handle->data)->server;

    (void)suggested;
    *buffer = uv_buf_init(server->input, sizeof server->input);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer);

static void take_input(struct connection *connection, struct text input)
{
    size_t used = connection->finishing ? input.size : request_parse(connection, input);
    bool pause = !connection->finishing && connection->exchange_count >= PIPELINE_MAX;

    if (pause || connection->paused) {
        set_kept(connection, &connection->unparsed, text_after(input, used));
    }
    if (pause && !connection->paused) {
        uv_read_stop(stream_of(connection));
    } else if (!pause && connection->paused) {
        uv_read_start(stream_of(connection), on_alloc, on_read);
    }
    connection->paused = pause;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection = stream->data;

    if (size > 0) {
        take_input(connection, (struct text){buffer->base, (size_t)size});
    } else if (size == UV_EOF) {
        connection->peer_done = true; /* It may still be reading: answer what it has sent. */
        connection_finish(connection);
    } else if (size < 0) {
        connection_close(connection);
    }
}

void connection_read_now(struct connection *connection)
{
    char *input = connection->server->input;
    uv_os_fd_t fd;

    if (!connection->paused && uv_fileno((uv_handle_t *)&connection->socket, &fd) == 0) {
        ssize_t size = recv(fd, input, sizeof connection->server->input, MSG_DONTWAIT);
        if (size > 0) {
            take_input(connection, (struct text){input, (size_t)size});
        }
    }
}

static void add_to_server(struct connection *connection, struct http_server *server)
{
    connection->server = server;
    connection->is_overflow = server->regular_count >= server->settings.connections_max;
    server->socket_count++;
    list_append(&server->connections, &connection->link);
    list_init(&connection->overflow_link);
    if (connection->is_overflow) {
        list_append(&server->overflow, &connection->overflow_link);
        server->overflow_count++;
        server->overloaded = true;
    } else {
        server->regular_count++;
    }
}

struct connection *connection_new(struct http_server *server)
{
    struct connection *connection = memory_new(sizeof *connection);

    add_to_server(connection, server);
    uv_tcp_init(server->listener.loop, &connection->socket);
    connection->socket.data = connection;
    connection->active_at_ms = uv_now(server->listener.loop);
    list_init(&connection->flush_link);
    list_init(&connection->exchanges);
    llhttp_init(&connection->parser, HTTP_REQUEST, &server->parser_settings);
    connection->parser.data = connection;
    return connection;
}

void connection_start(struct connection *connection)
{
    if (uv_read_start(stream_of(connection), on_alloc, on_read) != 0) {
        connection_close(connection);
    }
}

void connection_flush_soon(struct connection *connection)
{
    if (list_is_empty(&connection->flush_link) && !is_closed(connection)) {
        list_append(&connection->server->to_flush, &connection->flush_link);
    }
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = OWNER_OF(write, struct connection, write);

    set_kept(connection, &connection->unsent, TEXT_ABSENT);
    connection->active_at_ms = uv_now(connection->socket.loop);
    if (status != 0) {
        connection_close(connection);
    }
    connection_flush_soon(connection);
}

static bool send_bytes(struct connection *connection, struct text bytes)
{
    uv_buf_t buffer = uv_buf_init((char *)bytes.at, (unsigned)bytes.size);
    int sent = uv_try_write(stream_of(connection), &buffer, 1);

    connection->active_at_ms = uv_now(connection->socket.loop);
    if (sent < 0 && sent != UV_EAGAIN) {
        return false;
    }
    if (sent == (int)bytes.size) {
        return true;
    }
    set_kept(connection, &connection->unsent, text_after(bytes, (size_t)MAX(sent, 0)));
    buffer = uv_buf_init(connection->unsent.at, (unsigned)connection->unsent.size);
    return uv_write(&connection->write, stream_of(connection), &buffer, 1, on_written) == 0;
}

static void gather_replies(struct connection *connection, struct buffer *out)
{
    struct exchange *exchange;

    while ((exchange = connection_oldest(connection)) != NULL && exchange->answered) {
        if (out->size >= WRITE_BYTES_MAX) {
            connection_flush_soon(connection);
            return;
        }
        exchange_write_reply(exchange, connection->finishing && connection->exchange_count == 1,
                             out);
        exchange_free(exchange);
    }
    if (exchange != NULL && exchange->wants_continue) {
        exchange->wants_continue = false;
        buffer_add(out, TEXT("HTTP/1.1 100 Continue\r\n\r\n"));
    }
}

/* Closing a socket that has unread input resets it, and the client may lose our last reply. So we
 * close our side first, and read on for a moment. */
static void close_gracefully(struct connection *connection, bool just_replied)
{
    if (connection->peer_done || (connection->server->stopping && !just_replied)) {
        connection_close(connection);
    } else if (!connection->lingering) {
        connection->lingering = true;
        if (uv_shutdown(&connection->shutdown, stream_of(connection), NULL) != 0) {
            connection_close(connection);
        }
    }
}

void connection_flush(struct connection *connection)
{
    struct buffer *out = &connection->server->output;

    if (connection->unsent.size > 0) {
        return; /* on_written() flushes again. */
    }
    out->size = 0;
    gather_replies(connection, out);
    if (out->size > 0 && !send_bytes(connection, buffer_text(out))) {
        connection_close(connection);
        return;
    }
    if (connection->paused &&
        (connection->finishing || connection->exchange_count < PIPELINE_MAX)) {
        take_input(connection, buffer_text(&connection->unparsed));
    }
    if (connection->finishing && connection->exchange_count == 0 && connection->unsent.size == 0) {
        close_gracefully(connection, out->size > 0);
    }
    if (out->capacity > 4 * WRITE_BYTES_MAX) {
        buffer_free(out);
    }
}
