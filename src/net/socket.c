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

static bool shake_hands(BIO *bio)
{
    while (BIO_do_handshake(bio) != 1) {
        if (!BIO_should_retry(bio) || errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool secure(struct socket *sock, const struct socket_route *route)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *session = NULL;

    INVARIANT(context != NULL);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    bool trusting = route->ca_file ? SSL_CTX_load_verify_file(context, route->ca_file)
                                   : SSL_CTX_set_default_verify_paths(context);
    sock->bio = BIO_push(BIO_new_ssl(context, true), sock->bio);
    SSL_CTX_free(context);
    BIO_get_ssl(sock->bio, &session);
    return trusting && SSL_set1_host(session, route->host) &&
           SSL_set_tlsext_host_name(session, route->host) && shake_hands(sock->bio);
}

bool socket_open(struct socket *sock, const struct socket_route *route, struct error *error)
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
    sock->bio = socket_fd < 0 ? NULL : BIO_new_socket(socket_fd, BIO_CLOSE);
    return (sock->bio != NULL && (!route->tls || secure(sock, route))) ||
           error_set(error, "cannot connect to %s:%s: %s", route->host, port, last_cause());
}

void socket_close(struct socket *sock)
{
    SSL *session = NULL;

    if (sock->bio != NULL && BIO_get_ssl(sock->bio, &session) > 0) {
        SSL_set_quiet_shutdown(session, true); /* A farewell to a stalled server could block. */
    }
    BIO_free_all(sock->bio);
    buffer_free(&sock->out);
    buffer_free(&sock->in);
    *sock = (struct socket){0};
}

bool socket_send(struct socket *sock, struct error *error)
{
    for (size_t sent = 0, some = 0; sent < sock->out.size; sent += some) {
        if (!BIO_write_ex(sock->bio, sock->out.at + sent, sock->out.size - sent, &some) &&
            errno != EINTR) {
            return error_set(error, "cannot send: %s", last_cause());
        }
    }
    sock->out.size = 0;
    return true;
}

bool socket_receive(struct socket *sock, struct error *error)
{
    size_t some = 0;

    if (!socket_send(sock, error)) {
        return false;
    }
    if (sock->unread.size > SOCKET_BYTES_MAX) {
        return error_set(error, "the server sent a reply of more than 16 MiB");
    }
    if (sock->unread.size > 0) {
        memmove(sock->in.at, sock->unread.at, sock->unread.size);
    }
    sock->in.size = sock->unread.size;
    errno = 0;
    bool sound = BIO_read_ex(sock->bio, buffer_reserve(&sock->in, READ_BYTES), READ_BYTES, &some) ||
                 errno == EINTR;
    sock->in.size += some;
    sock->unread = buffer_text(&sock->in);
    return sound || error_set(error, "%s", last_cause());
}
