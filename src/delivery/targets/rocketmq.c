/* RocketMQ. The name server gives a topic's queues; an event's subject picks one of them, and its
 * broker's SEND_OK confirms the message. */
#include <inttypes.h>

#include "base/clock.h"
#include "delivery/target.h"
#include "delivery/targets/remoting.h"
#include "net/socket.h"

#define NAME_SERVER_PORT 9876
#define TOPIC_BYTES_MAX  127
#define TOPIC_MARKS      "_%|-"
#define BROKERS_MAX      64
#define ROUTE_LIFE_MS    (30 * SECOND_MS)

/* Where a broker makes topics by itself, an unknown topic takes this one's route. */
#define TEMPLATE_TOPIC  "TBW102"
#define TEMPLATE_QUEUES 4

enum {
    GET_ROUTE = 105,
    SEND_MESSAGE = 310,

    SUCCESS = 0,
    MESSAGE_ILLEGAL = 13,
    NO_SUCH_TOPIC = 17,
};

struct topic {
    struct text name;
    remoting_route queues;
};

struct broker {
    struct text address;
    struct socket sock;
    size_t awaited;
};

struct rocket {
    struct target target;
    const char *topic, *tag, *group, *ca_file;
    bool tls;

    /* All of this is dropped together, so that a change of route is noticed. */
    struct arena arena;
    int64_t connected_at_ms;
    struct socket name_server;
    VECTOR_OF(struct topic) topics;
    struct broker brokers[BROKERS_MAX];
    struct buffer name, properties;
};

static const struct setting settings[] = {
    {"topic", offsetof(struct rocket, topic), SETTING_TEXT, .required = true},
    {"tag", offsetof(struct rocket, tag), SETTING_TEXT, .fallback = "{type}"},
    {"group", offsetof(struct rocket, group), SETTING_TEXT, .fallback = "lapse"},
    {"tls", offsetof(struct rocket, tls), .type = SETTING_FLAG},
    {"ca_file", offsetof(struct rocket, ca_file), .type = SETTING_FILE},
    {0},
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct rocket *rocket = (struct rocket *)target;

    (void)arena;
    rocket->tls |= rocket->ca_file != NULL;
    return target_check_options(target, section, (const char *[]){NULL}, error) &&
           target_check_name(section, "topic", TOPIC_MARKS, TOPIC_BYTES_MAX, error) &&
           target_check_destination(section, "tag", error);
}

static bool dial(struct rocket *rocket, struct socket *sock, struct text address,
                 struct error *error)
{
    struct text port, host = url_split_host(address, &port);
    int64_t number = NAME_SERVER_PORT;

    text_to_integer(port, &number);
    socket_close(sock);
    return socket_open(sock,
                       &(struct socket_route){arena_copy(&rocket->arena, host).at, (int)number,
                                              rocket->target.timeout_ms, rocket->tls,
                                              rocket->ca_file},
                       error);
}

static bool connect_rocket(struct target *target, struct error *error)
{
    struct rocket *rocket = (struct rocket *)target;

    rocket->connected_at_ms = clock_steady_us() / 1000;
    for (struct text hosts = text_of(target->url.hosts); hosts.at != NULL;) {
        if (dial(rocket, &rocket->name_server, text_split(&hosts, ','), error)) {
            return true;
        }
    }
    return false;
}

static void disconnect(struct target *target)
{
    struct rocket *rocket = (struct rocket *)target;

    for (struct broker *broker = rocket->brokers; broker < rocket->brokers + BROKERS_MAX;
         broker++) {
        socket_close(&broker->sock);
        *broker = (struct broker){0};
    }
    socket_close(&rocket->name_server);
    buffer_free(&rocket->name);
    buffer_free(&rocket->properties);
    arena_free(&rocket->arena);
    memset(&rocket->topics, 0, sizeof rocket->topics);
}

static void queue_request(const struct rocket *rocket, struct socket *sock,
                          struct remoting_request request, struct arena *arena)
{
    request.access_key = rocket->target.url.user;
    request.secret_key = rocket->target.url.password;
    remoting_write(&sock->out, &request, arena);
}

/* Skips requests from the server, which a producer need not answer. */
static bool receive(struct socket *sock, struct remoting_reply *reply, struct arena *arena,
                    struct error *error)
{
    do {
        while (!remoting_take_reply(&sock->unread, reply, arena)) {
            if (!socket_receive(sock, error)) {
                return false;
            }
        }
    } while (reply->code >= 0 && reply->opaque < 0);
    return reply->code >= 0 || error_set(error, "the server does not speak RocketMQ's protocol");
}

static bool broker_error(const struct remoting_reply *reply, struct error *error)
{
    return error_set(error, "RocketMQ gives code %" PRId64 ": %.*s", reply->code,
                     TEXT_ARGS(reply->remark));
}

static bool fetch_route(struct rocket *rocket, struct text topic, int64_t per_broker_max,
                        remoting_route *queues, struct error *error)
{
    struct remoting_field fields[] = {{"acceptStandardJsonOnly", TEXT("true")}, {"topic", topic}};
    struct remoting_reply reply;

    queue_request(rocket, &rocket->name_server,
                  (struct remoting_request){GET_ROUTE, .fields = fields, COUNT_OF(fields)},
                  &rocket->arena);
    if (!receive(&rocket->name_server, &reply, &rocket->arena, error)) {
        return false;
    }
    *queues = remoting_read_route(reply.body, per_broker_max, &rocket->arena);
    return reply.code == SUCCESS || reply.code == NO_SUCH_TOPIC || broker_error(&reply, error);
}

static const struct topic *topic_named(struct rocket *rocket, struct text name, struct error *error)
{
    for (size_t i = 0; i < rocket->topics.count; i++) {
        if (text_equal(rocket->topics.at[i].name, name)) {
            return &rocket->topics.at[i];
        }
    }
    struct topic *topic = ARENA_PUSH(&rocket->arena, rocket->topics);
    topic->name = arena_copy(&rocket->arena, name);
    bool ok = fetch_route(rocket, name, REMOTING_QUEUES_MAX, &topic->queues, error) &&
              (topic->queues.count > 0 ||
               fetch_route(rocket, TEXT(TEMPLATE_TOPIC), TEMPLATE_QUEUES, &topic->queues, error));
    return ok ? topic : NULL;
}

static struct broker *broker_at(struct rocket *rocket, struct text address, struct error *error)
{
    for (struct broker *broker = rocket->brokers; broker < rocket->brokers + BROKERS_MAX;
         broker++) {
        if (broker->address.at == NULL) {
            broker->address = address;
            return dial(rocket, &broker->sock, address, error) ? broker : NULL;
        }
        if (text_equal(broker->address, address)) {
            return broker;
        }
    }
    error_set(error, "the topics are on more than %d brokers", BROKERS_MAX);
    return NULL;
}

/* Properties have no escapes: bytes 1 and 2 separate them, and a space separates keys. */
static void add_property_text(struct buffer *out, struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        bool is_separator = (unsigned char)text.at[i] <= ' ';
        (is_separator ? url_encode : buffer_add)(out, (struct text){text.at + i, 1});
    }
}

static struct text properties_of(struct rocket *rocket, const struct message *message)
{
    struct buffer *out = &rocket->properties;

    out->size = 0;
    buffer_format(out, "TAGS\1%s\2",
                  message_destination(message, rocket->tag, add_property_text, &rocket->name).at);
    buffer_format(out, "UNIQ_KEY\1%016" PRIX64 "%016" PRIX64 "\2", text_hash(message->id, 0),
                  (uint64_t)message->sequence);
    buffer_format(out, "id\1%s\2type\1%s\2KEYS\1", message->id.at, message->type.at);
    add_property_text(out, message->subject);
    buffer_add(out, TEXT("\2WAIT\1true\2"));
    return buffer_text(out);
}

static bool send_one(struct rocket *rocket, struct message *message, size_t index,
                     struct arena *arena, struct error *error)
{
    struct text name = message_destination(message, rocket->topic, buffer_add, &rocket->name);

    if (!target_is_name(name, TOPIC_MARKS, TOPIC_BYTES_MAX)) {
        message_fail(message, ATTEMPT_REJECTED,
                     "its topic cannot be part of a RocketMQ topic's name");
        return true;
    }
    const struct topic *topic = topic_named(rocket, name, error);
    if (topic == NULL || topic->queues.count == 0) {
        return topic != NULL && error_set(error, "no broker takes the topic %s", topic->name.at);
    }
    struct remoting_queue queue =
        topic->queues.at[text_hash(message->subject, 0) % topic->queues.count];
    struct broker *broker = broker_at(rocket, queue.address, error);
    if (broker == NULL) {
        return false;
    }
    struct remoting_field fields[] = {
        {"a", text_of(rocket->group)},
        {"b", topic->name},
        {"c", TEXT(TEMPLATE_TOPIC)},
        {"d", arena_format(arena, "%d", TEMPLATE_QUEUES)},
        {"e", arena_format(arena, "%" PRId64, queue.id)},
        {"f", TEXT("0")}, /* System flags. */
        {"g", arena_format(arena, "%" PRId64, message->at_ms)},
        {"h", TEXT("0")}, /* The user's flag. */
        {"i", properties_of(rocket, message)},
    };
    queue_request(rocket, &broker->sock,
                  (struct remoting_request){SEND_MESSAGE, (int64_t)index, fields, COUNT_OF(fields),
                                            .body = message->body},
                  arena);
    broker->awaited++;
    return true;
}

/* Any other code, such as a flush that timed out, calls for a fresh route and another try. */
static bool collect(struct broker *broker, struct message **messages, size_t count,
                    struct arena *arena, struct error *error)
{
    bool ok = true;

    for (struct remoting_reply reply; broker->awaited > 0; broker->awaited--) {
        if (!receive(&broker->sock, &reply, arena, error)) {
            return false;
        }
        /* If a repeated reply were counted, the real one would be read in the next call, and would
         * confirm the wrong message. */
        if ((size_t)reply.opaque >= count || messages[reply.opaque]->result != ATTEMPT_PENDING) {
            return error_set(error, "the broker answered a request that was not made");
        }
        if (reply.code == SUCCESS) {
            messages[reply.opaque]->result = ATTEMPT_DELIVERED;
            continue;
        }
        broker_error(&reply, error);
        ok &= reply.code == MESSAGE_ILLEGAL;
        message_fail(messages[reply.opaque],
                     reply.code == MESSAGE_ILLEGAL ? ATTEMPT_REJECTED : ATTEMPT_UNAVAILABLE, "%s",
                     error->message);
    }
    return ok;
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    struct rocket *rocket = (struct rocket *)target;
    struct arena arena = {0};
    bool ok = true;

    if (clock_steady_us() / 1000 - rocket->connected_at_ms > ROUTE_LIFE_MS) {
        disconnect(target);
        ok = connect_rocket(target, error);
    }
    for (size_t i = 0; i < count && ok; i++) {
        ok = send_one(rocket, messages[i], i, &arena, error);
    }
    for (size_t i = 0; i < BROKERS_MAX && ok; i++) {
        ok = collect(&rocket->brokers[i], messages, count, &arena, error);
    }
    arena_free(&arena);
    return ok;
}

const struct target_driver rocketmq_driver = {
    sizeof(struct rocket), settings, 100, configure, connect_rocket, deliver, disconnect, NULL,
};
