#include "net/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdio.h>
#include <unistd.h>

#include "base/invariant.h"

#define READ_BYTES (64 * KIB)

static const char *last_cause(void)
{
    const char *tls_cause = ERR_reason_error_string(ERR_get_error());

    ERR_clear_error();
    if (tls_cause != NULL || errno == 0) {
        return tls_cause ? tls_cause : "the server closed the connection";
    }
    return errno == EAGAIN || errno == EINPROGRESS ? "the server did not answer in time"
                                                   : strerror(errno);
}

/* A socket, or -1 with the cause in errno. The timeout for sending covers connecting too. With
 * timeouts, any wait on it ends in EINTR when the process is suspended and resumed. */
static int connect_to(const struct addrinfo *address, int64_t timeout_ms)
{
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    int socket_fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (socket_fd < 0) {
        return -1;
    }
    setsockopt(socket_fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(socket_fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket_fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (TEMP_FAILURE_RETRY(connect(socket_fd, address->ai_addr, address->ai_addrlen)) != 0) {
        close(socket_fd);
        return -1;
    }
    return socket_fd;
}

static bool handshake(BIO *bio)
{
    while (BIO_do_handshake(bio) != 1) {
        if (!BIO_should_retry(bio) || errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool start_tls(struct socket *connection, const struct socket_route *route)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *session = NULL;

    INVARIANT(context != NULL);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    bool trusting = route->ca_file ? SSL_CTX_load_verify_file(context, route->ca_file)
                                   : SSL_CTX_set_default_verify_paths(context);
    connection->bio = BIO_push(BIO_new_ssl(context, true), connection->bio);
    SSL_CTX_free(context);
    BIO_get_ssl(connection->bio, &session);
    return trusting && SSL_set1_host(session, route->host) &&
           SSL_set_tlsext_host_name(session, route->host) && handshake(connection->bio);
}

bool socket_open(struct socket *connection, const struct socket_route *route, struct error *error)
{
    struct addrinfo *addresses;
    char port[8];
    int socket_fd = -1;

    snprintf(port, sizeof port, "%d", route->port);
    int status =
        getaddrinfo(route->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0) {
        return error_set(error, "cannot find %s: %s", route->host, gai_strerror(status));
    }
    for (const struct addrinfo *at = addresses; at != NULL && socket_fd < 0; at = at->ai_next) {
        socket_fd = connect_to(at, route->timeout_ms);
    }
    freeaddrinfo(addresses);
    connection->bio = socket_fd < 0 ? NULL : BIO_new_socket(socket_fd, BIO_CLOSE);
    return (connection->bio != NULL && (!route->tls || start_tls(connection, route))) ||
           error_set(error, "cannot connect to %s:%s: %s", route->host, port, last_cause());
}

void socket_close(struct socket *connection)
{
    SSL *session = NULL;

    if (connection->bio != NULL && BIO_get_ssl(connection->bio, &session) > 0) {
        SSL_set_quiet_shutdown(session,
                               true); /* Sending close_notify to a stalled server could block. */
    }
    BIO_free_all(connection->bio);
    buffer_free(&connection->out);
    buffer_free(&connection->in);
    *connection = (struct socket){0};
}

bool socket_send(struct socket *connection, struct error *error)
{
    for (size_t sent = 0, some = 0; sent < connection->out.size; sent += some) {
        if (!BIO_write_ex(connection->bio, connection->out.at + sent, connection->out.size - sent,
                          &some) &&
            errno != EINTR) {
            return error_set(error, "cannot send: %s", last_cause());
        }
    }
    connection->out.size = 0;
    return true;
}

bool socket_receive(struct socket *connection, struct error *error)
{
    size_t some = 0;

    if (!socket_send(connection, error)) {
        return false;
    }
    if (connection->unread.size > SOCKET_BYTES_MAX) {
        return error_set(error, "the server sent a reply of more than 16 MiB");
    }
    if (connection->unread.size > 0) {
        memmove(connection->in.at, connection->unread.at, connection->unread.size);
    }
    connection->in.size = connection->unread.size;
    errno = 0;
    bool valid = BIO_read_ex(connection->bio, buffer_reserve(&connection->in, READ_BYTES),
                             READ_BYTES, &some) ||
                 errno == EINTR;
    connection->in.size += some;
    connection->unread = buffer_text(&connection->in);
    return valid || error_set(error, "%s", last_cause());
}
