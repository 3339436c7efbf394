#include "net/redis.h"

/* hiredis makes room for all that an array announces, before any of it has come. */
#define ELEMENTS_MAX 1000000

#if HIREDIS_MAJOR >= 1
static void limit_arrays(struct redis *redis)
{
    redis->reader->maxelements = ELEMENTS_MAX;
}
#else
static void *create_array(const redisReadTask *task, int count)
{
    const redisReplyObjectFunctions *usual = task->privdata;

    return count <= ELEMENTS_MAX ? usual->createArray(task, count) : NULL;
}

static void limit_arrays(struct redis *redis)
{
    redis->functions = *redis->reader->fn;
    redis->functions.createArray = create_array;
    redis->reader->privdata = redis->reader->fn;
    redis->reader->fn = &redis->functions;
}
#endif

static bool log_in(struct redis *redis, const struct url *url, struct error *error)
{
    struct text user = text_of(url->user), password = text_of(url->password);

    if (user.size > 0 && password.size > 0) {
        REDIS_QUEUE(redis, TEXT("AUTH"), user, password);
    } else if (user.size + password.size > 0) {
        REDIS_QUEUE(redis, TEXT("AUTH"), password.size > 0 ? password : user);
    }
    if (user.size + password.size > 0 && !redis_success(redis, error)) {
        return false;
    }
    if (url->path[0] != '\0') {
        REDIS_QUEUE(redis, TEXT("SELECT"), text_of(url->path));
    }
    return url->path[0] == '\0' || redis_success(redis, error);
}

bool redis_check_not_sentinel(struct redis *redis, struct text info, struct error *error)
{
    struct text mark = TEXT("_mode:sentinel"); /* After "redis", or Valkey's "server". */

    redis->is_sentinel = info.at != NULL && memmem(info.at, info.size, mark.at, mark.size) != NULL;
    return !redis->is_sentinel ||
           error_set(error,
                     "it is a Sentinel, which holds no data, and which lapse does not follow: "
                     "give the master's address, or one that moves with the master");
}

/* A Sentinel has other passwords than its master and no SELECT, so its complaint would mislead. */
static void explain_refusal(struct redis *redis, struct error *error)
{
    REDIS_QUEUE(redis, TEXT("INFO"), TEXT("server"));
    const redisReply *info = redis_success(redis, &(struct error){""});

    if (info != NULL) {
        redis_check_not_sentinel(redis, redis_text(info), error);
    }
}

bool redis_open(struct redis *redis, const struct url *url, int64_t timeout_ms, struct error *error)
{
    struct socket_route route = {url->host, url->port ? url->port : REDIS_PORT, timeout_ms,
                                 strncmp(url->scheme, "rediss", 6) == 0,
                                 url_option(url, "ca_file")};

    redis->reader = redisReaderCreate();
    limit_arrays(redis);
    if (route.ca_file != NULL && !route.tls) {
        return error_set(error, "the URL has a ca_file, so it must start with rediss, for TLS");
    }
    if (!socket_open(&redis->connection, &route, error)) {
        return false;
    }
    bool logged_in = log_in(redis, url, error);
    if (!logged_in && redis->reply != NULL) {
        explain_refusal(redis, error);
    }
    return logged_in;
}

void redis_close(struct redis *redis)
{
    freeReplyObject(redis->reply);
    redisReaderFree(redis->reader);
    socket_close(&redis->connection);
    *redis = (struct redis){0};
}

static void add_size(struct buffer *out, char mark, size_t size)
{
    buffer_add_byte(out, mark);
    buffer_add_integer(out, (int64_t)size);
    buffer_add(out, TEXT("\r\n"));
}

void redis_queue(struct redis *redis, const struct text *words, size_t count)
{
    add_size(&redis->connection.out, '*', count);
    for (size_t i = 0; i < count; i++) {
        add_size(&redis->connection.out, '$', words[i].size);
        buffer_add(&redis->connection.out, words[i]);
        buffer_add(&redis->connection.out, TEXT("\r\n"));
    }
}

const redisReply *redis_reply(struct redis *redis, struct error *error)
{
    void *reply = NULL;

    freeReplyObject(redis->reply);
    redis->reply = NULL;
    while (redisReaderGetReply(redis->reader, &reply) == REDIS_OK) {
        if (reply != NULL) {
            return redis->reply = reply;
        }
        if (!socket_receive(&redis->connection, error)) {
            return NULL;
        }
        redisReaderFeed(redis->reader, redis->connection.unread.at, redis->connection.unread.size);
        redis->connection.unread.size = 0;
    }
    error_set(error, "the server does not speak Redis: %s", redis->reader->errstr);
    return NULL;
}

const redisReply *redis_success(struct redis *redis, struct error *error)
{
    const redisReply *reply = redis_reply(redis, error);

    if (reply != NULL && reply->type == REDIS_REPLY_ERROR) {
        error_set(error, "Redis says: %s", reply->str);
        return NULL;
    }
    return reply;
}
