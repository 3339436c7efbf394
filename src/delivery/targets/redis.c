/* Redis Streams: one XADD for each event, pipelined. */
#include "net/redis.h"

#include <inttypes.h>

#include "delivery/target.h"

struct stream {
    struct target target;
    const char *name;
    int64_t length_max;

    struct text cap; /* The same, in digits. */
    struct redis redis;
    struct buffer key;
};

static const struct setting settings[] = {
    {"stream", offsetof(struct stream, name), SETTING_TEXT, .required = true},
    {"max_length", offsetof(struct stream, length_max), SETTING_COUNT, .min = 1, INT64_MAX},
    {0},
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct stream *stream = (struct stream *)target;

    stream->cap =
        arena_format(arena, "%" PRId64, stream->length_max ? stream->length_max : INT64_MAX);
    return target_check_options(target, section, (const char *[]){"ca_file", NULL}, error) &&
           target_check_destination(section, "stream", error);
}

static bool connect_redis(struct target *target, struct error *error)
{
    return redis_open(&((struct stream *)target)->redis, &target->url, target->timeout_ms, error);
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    struct stream *stream = (struct stream *)target;

    for (size_t i = 0; i < count; i++) {
        const struct message *message = messages[i];
        REDIS_QUEUE(&stream->redis, TEXT("XADD"),
                    message_destination(message, stream->name, buffer_add, &stream->key),
                    TEXT("MAXLEN"), TEXT("~"), stream->cap, TEXT("*"), TEXT("id"), message->id,
                    TEXT("type"), message->type, TEXT("subject"), message->subject, TEXT("topic"),
                    message->topic, TEXT("body"), message->body);
    }
    for (size_t i = 0; i < count; i++) {
        if (redis_success(&stream->redis, error)) {
            messages[i]->result = ATTEMPT_DELIVERED;
            continue;
        }
        /* Any other error, such as READONLY after a failover, calls for a new connection. */
        if (stream->redis.reply == NULL || strncmp(stream->redis.reply->str, "WRONGTYPE", 9) != 0) {
            return false;
        }
        message_fail(messages[i], ATTEMPT_FAILED, "%s", error->message);
    }
    return true;
}

static void disconnect(struct target *target)
{
    redis_close(&((struct stream *)target)->redis);
    buffer_free(&((struct stream *)target)->key);
}

const struct target_driver redis_driver = {
    sizeof(struct stream), settings, 500, configure, connect_redis, deliver, disconnect, NULL,
};
