/* A blocking TCP connection, with or without TLS, on which no wait outlasts a timeout. After any
 * failure the only thing to do with it is to close it. */
#ifndef LAPSE_NET_SOCKET_H
#define LAPSE_NET_SOCKET_H

#include <openssl/ssl.h>

#include "base/buffer.h"
#include "base/error.h"

/* The most that may have been received and not taken. */
#define SOCKET_BYTES_MAX (16 * MIB)

struct socket_route {
    const char *host;
    int port;
    int64_t timeout_ms;
    bool tls;
    const char *ca_file; /* NULL for the system's authorities. */
};

/* A zeroed socket is closed. Close it even if opening fails. */
struct socket {
    BIO *bio;
    struct buffer out, in;
    struct text unread; /* The end of `in`. A reader takes from its front. */
};

bool socket_open(struct socket *connection, const struct socket_route *route, struct error *error);
void socket_close(struct socket *connection);

/* Send all of `out`. */
bool socket_send(struct socket *connection, struct error *error);

/* Send all of `out`, and wait for more bytes to add to `unread`. Texts that were taken from it are
 * no longer valid. A signal may end the wait with none added. */
bool socket_receive(struct socket *connection, struct error *error);

#endif
