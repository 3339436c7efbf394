/* The page where the viewer buys, and the small backend behind it. As in a real shop, the browser
 * talks to the shop and the shop to lapse. */
#ifndef LAPSE_CLI_DEMO_STOREFRONT_H
#define LAPSE_CLI_DEMO_STOREFRONT_H

#include "cli/demo/shop.h"
#include "http/http.h"

struct storefront {
    struct shop *shop;
    struct http_server *server;
    int64_t orders_made;
};

/* Listens on loopback. Either way, the loop must be run until it has nothing left. */
bool storefront_open(struct storefront *storefront, struct shop *shop, uv_loop_t *loop,
                     int64_t port, struct error *error);
void storefront_close(struct storefront *storefront);

int storefront_port(const struct storefront *storefront);

#endif
