/* A connection to the Redis server that holds some keys. In a cluster it follows redirections.
 * Every server is checked for durability before it is used. */
#ifndef LAPSE_STORE_DRIVERS_REDIS_ROUTE_H
#define LAPSE_STORE_DRIVERS_REDIS_ROUTE_H

#include "net/redis.h"
#include "store/shared.h"

#define ROUTE_HOST_BYTES_MAX 255
#define ROUTE_SEEDS_MAX      32

struct route_address {
    char host[ROUTE_HOST_BYTES_MAX + 1];
    int port;
};

typedef VECTOR_OF(struct route_address) route_address_vector;

struct redis_route {
    struct shared *shared;
    bool is_cluster;
    struct redis redis;
    struct route_address at;
    bool asking; /* After an ASK redirection: the slot is being migrated here. */

    /* The URL's servers, and then others that the cluster has named. They are tried in turn. */
    struct route_address seeds[ROUTE_SEEDS_MAX];
    size_t given_count, seed_count, next_seed;
};

/* Read the URL's servers. The error is worded to follow "the URL". */
bool route_configure(struct redis_route *route, struct shared *shared, struct error *error);

/* To any server that answers. */
bool route_connect(struct redis_route *route, struct error *error);
bool route_move(struct redis_route *route, const struct route_address *to, struct error *error);
void route_disconnect(struct redis_route *route);

/* Run a command where its keys are. The reply lasts until the next; NULL if it is an error. */
const redisReply *route_call(struct redis_route *route, const text_vector *args,
                             struct error *error);

/* Every server that holds keys. */
bool route_masters(struct redis_route *route, route_address_vector *masters, struct error *error);

#endif
