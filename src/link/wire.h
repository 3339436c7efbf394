/* A blocking TCP connection, with or without TLS, on which no wait outlasts a timeout. After any
 * failure the only thing to do with it is to close it. */
#ifndef LAPSE_LINK_WIRE_H
#define LAPSE_LINK_WIRE_H

#include <openssl/ssl.h>

#include "base/buffer.h"
#include "base/error.h"

/* The most that may have been received and not taken. */
#define WIRE_BYTES_MAX (16 * MIB)

struct wire_route {
    const char *host;
    int port;
    int64_t timeout_ms;
    bool tls;
    const char *ca_file; /* NULL for the system's authorities. */
};

/* A zeroed wire is closed. */
struct wire {
    BIO *bio;
    struct buffer out, in;
    struct text unread; /* The end of `in`. A reader takes from its front. */
};

bool wire_open(struct wire *wire, const struct wire_route *route, struct error *error);
void wire_close(struct wire *wire);

/* Send all of `out`. */
bool wire_send(struct wire *wire, struct error *error);

/* Send all of `out`, and wait for more to be `unread`. What was taken before is then gone. */
bool wire_receive(struct wire *wire, struct error *error);

#endif
