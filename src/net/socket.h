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

/* A zeroed wire is closed. */
struct socket {
    BIO *bio;
    struct buffer out, in;
    struct text unread; /* The end of `in`. A reader takes from its front. */
};

bool socket_open(struct socket *sock, const struct socket_route *route, struct error *error);
void socket_close(struct socket *sock);

/* Send all of `out`. */
bool socket_send(struct socket *sock, struct error *error);

/* Send all of `out`, and wait for more to be `unread`. What was taken before is then gone. */
bool socket_receive(struct socket *sock, struct error *error);

#endif
