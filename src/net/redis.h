/* A connection to one Redis server. hiredis only parses the replies: net/socket carries them, for
 * its TLS and timeouts. Commands are pipelined, and replies come in their order. */
#ifndef LAPSE_NET_REDIS_H
#define LAPSE_NET_REDIS_H

#include <hiredis/hiredis.h>

#include "base/url.h"
#include "net/socket.h"

#define REDIS_PORT 6379

/* A zeroed one is closed. */
struct redis {
    struct socket connection;
    redisReader *reader;
    redisReplyObjectFunctions functions; /* The reader points here: do not move an open one. */
    redisReply *reply;
    bool is_sentinel; /* Set by redis_check_not_sentinel(). */
};

/* Connect to `url`'s first host, with TLS if its scheme starts with "rediss", log in, and select
 * the database that its path names. Close it whatever the result. */
bool redis_open(struct redis *redis, const struct url *url, int64_t timeout_ms,
                struct error *error);
void redis_close(struct redis *redis);

/* False if `info`, the server's reply to INFO, is a Sentinel's. */
bool redis_check_not_sentinel(struct redis *redis, struct text info, struct error *error);

/* Add a command to those that go out when a reply is next awaited. */
void redis_queue(struct redis *redis, const struct text *words, size_t count);

#define REDIS_QUEUE(redis, ...)                                                                    \
    redis_queue(redis, (struct text[]){__VA_ARGS__},                                               \
                sizeof((struct text[]){__VA_ARGS__}) / sizeof(struct text))

/* The next reply, which may be an error, valid until the one after. NULL if the connection failed,
 * which must then be closed. */
const redisReply *redis_reply(struct redis *redis, struct error *error);

/* The same, but NULL for an error too. */
const redisReply *redis_success(struct redis *redis, struct error *error);

static inline struct text redis_text(const redisReply *reply)
{
    return (struct text){reply->str, reply->len};
}

#endif
