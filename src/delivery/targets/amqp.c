/* RabbitMQ. A message is persistent and mandatory, and is delivered once the broker has confirmed
 * it without returning it. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/time.h>

#if __has_include(<rabbitmq-c/amqp.h>) /* The headers moved in 0.12. */
#include <rabbitmq-c/amqp.h>
#include <rabbitmq-c/ssl_socket.h>
#include <rabbitmq-c/tcp_socket.h>
#else
#include <amqp.h>
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#endif

#include "base/invariant.h"
#include "delivery/target.h"

#define CHANNEL             1
#define SHORT_STRING_MAX    255
#define GOODBYE_US          100000
#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"

struct rabbit {
    struct target target;
    const char *exchange, *routing_key, *exchange_type, *queue, *binding_key, *ca_file;

    amqp_connection_state_t connection;
    bool open;
    uint64_t published; /* The broker numbers a channel's messages from 1. */
    struct buffer exchange_name, key;
};

static const struct setting settings[] = {
    {"exchange", offsetof(struct rabbit, exchange), .type = SETTING_TEXT},
    {"routing_key", offsetof(struct rabbit, routing_key), .type = SETTING_TEXT},
    {"declare_exchange", offsetof(struct rabbit, exchange_type), .type = SETTING_TEXT},
    {"declare_queue", offsetof(struct rabbit, queue), .type = SETTING_TEXT},
    {"binding_key", offsetof(struct rabbit, binding_key), .type = SETTING_TEXT},
    {"ca_file", offsetof(struct rabbit, ca_file), .type = SETTING_FILE},
    {0},
};

static bool check_names(const struct section *section, struct error *error)
{
    for (const struct setting *setting = settings; setting->type == SETTING_TEXT; setting++) {
        const struct entry *entry = section_find(section, setting->name);
        if (entry != NULL && strlen(entry->value) > SHORT_STRING_MAX) {
            return settings_blame(section, setting->name, "must be at most 255 bytes", error);
        }
    }
    return target_check_destination(section, "exchange", error) &&
           target_check_destination(section, "routing_key", error);
}

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct rabbit *rabbit = (struct rabbit *)target;
    bool binds = rabbit->exchange != NULL && rabbit->queue != NULL;

    (void)arena;
    if (rabbit->routing_key == NULL) {
        rabbit->routing_key = rabbit->exchange ? "{type}" : rabbit->queue;
    }
    if (rabbit->routing_key == NULL) {
        return settings_blame(section, "exchange",
                              "is required, or else a queue as routing_key or declare_queue",
                              error);
    }
    if ((binds || rabbit->exchange_type) && (!rabbit->exchange || strchr(rabbit->exchange, '{'))) {
        return settings_blame(section, "exchange",
                              "must be one fixed name, to be declared or bound to", error);
    }
    if (binds && rabbit->binding_key == NULL && strchr(rabbit->routing_key, '{') != NULL) {
        return settings_blame(section, "binding_key",
                              "is required where the routing key varies: # takes all from a topic "
                              "exchange",
                              error);
    }
    if (rabbit->ca_file != NULL && strcmp(target->url.scheme, "amqps") != 0) {
        return settings_blame(section, "ca_file", "needs a url that starts with amqps://", error);
    }
    rabbit->binding_key = rabbit->binding_key ? rabbit->binding_key : rabbit->routing_key;
    rabbit->exchange = rabbit->exchange ? rabbit->exchange : "";
    return check_names(section, error) &&
           target_check_options(target, section, (const char *[]){NULL}, error);
}

static amqp_bytes_t bytes_of(struct text text)
{
    return (amqp_bytes_t){text.size, (void *)text.at};
}

static struct timeval timeout_of(const struct rabbit *rabbit)
{
    return (struct timeval){rabbit->target.timeout_ms / 1000,
                            rabbit->target.timeout_ms % 1000 * 1000};
}

static bool worked(int status, struct error *error)
{
    return status == AMQP_STATUS_OK || error_set(error, "RabbitMQ: %s", amqp_error_string2(status));
}

static bool closed_by_broker(const amqp_method_t *method, struct error *error)
{
    amqp_bytes_t cause = amqp_cstring_bytes("an unexpected answer");

    if (method->id == AMQP_CHANNEL_CLOSE_METHOD) {
        cause = ((const amqp_channel_close_t *)method->decoded)->reply_text;
    } else if (method->id == AMQP_CONNECTION_CLOSE_METHOD) {
        cause = ((const amqp_connection_close_t *)method->decoded)->reply_text;
    }
    return error_set(error, "RabbitMQ says: %.*s", (int)cause.len, (const char *)cause.bytes);
}

static bool granted(amqp_rpc_reply_t reply, struct error *error)
{
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION) {
        return closed_by_broker(&reply.reply, error);
    }
    return reply.reply_type == AMQP_RESPONSE_NORMAL || worked(reply.library_error, error);
}

/* `answer` is what a call to the broker gave. */
static bool answered(const struct rabbit *rabbit, const void *answer, struct error *error)
{
    return answer != NULL || granted(amqp_get_rpc_reply(rabbit->connection), error);
}

static bool open_socket(struct rabbit *rabbit, struct error *error)
{
    const struct url *url = &rabbit->target.url;
    bool tls = strcmp(url->scheme, "amqps") == 0;
    amqp_socket_t *socket = (tls ? amqp_ssl_socket_new : amqp_tcp_socket_new)(rabbit->connection);
    struct timeval timeout = timeout_of(rabbit);
    int port = tls ? 5671 : 5672;

    INVARIANT(socket != NULL);
    amqp_set_handshake_timeout(rabbit->connection, &timeout);
    amqp_set_rpc_timeout(rabbit->connection, &timeout);
    if ((tls && !worked(amqp_ssl_socket_set_cacert(socket, rabbit->ca_file ? rabbit->ca_file
                                                                           : SYSTEM_CERTIFICATES),
                        error)) ||
        !worked(amqp_socket_open_noblock(socket, url->host, url->port ? url->port : port, &timeout),
                error)) {
        return false;
    }
    /* Without heartbeats, which an idle courier could not send, rabbitmq-c would write for ever to
     * a broker that has stopped reading. */
    setsockopt(amqp_socket_get_sockfd(socket), IPPROTO_TCP, TCP_USER_TIMEOUT,
               &(unsigned){(unsigned)rabbit->target.timeout_ms}, sizeof(unsigned));
    return true;
}

/* All that is declared is durable. */
static bool declare(const struct rabbit *rabbit, struct error *error)
{
    amqp_connection_state_t connection = rabbit->connection;
    amqp_bytes_t exchange = bytes_of(text_of(rabbit->exchange));
    amqp_bytes_t queue = bytes_of(text_of(rabbit->queue));

    if (rabbit->exchange_type != NULL &&
        !answered(rabbit,
                  amqp_exchange_declare(connection, CHANNEL, exchange,
                                        amqp_cstring_bytes(rabbit->exchange_type), false, true,
                                        false, false, amqp_empty_table),
                  error)) {
        return false;
    }
    if (queue.len > 0 && !answered(rabbit,
                                   amqp_queue_declare(connection, CHANNEL, queue, false, true,
                                                      false, false, amqp_empty_table),
                                   error)) {
        return false;
    }
    return queue.len == 0 || exchange.len == 0 ||
           answered(rabbit,
                    amqp_queue_bind(connection, CHANNEL, queue, exchange,
                                    amqp_cstring_bytes(rabbit->binding_key), amqp_empty_table),
                    error);
}

static bool connect_rabbit(struct target *target, struct error *error)
{
    struct rabbit *rabbit = (struct rabbit *)target;
    const struct url *url = &target->url;

    rabbit->connection = amqp_new_connection();
    rabbit->published = 0;
    INVARIANT(rabbit->connection != NULL);
    rabbit->open = open_socket(rabbit, error) &&
                   granted(amqp_login(rabbit->connection, url->path[0] ? url->path : "/", CHANNEL,
                                      AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN,
                                      url->user ? url->user : "guest",
                                      url->password ? url->password : "guest"),
                           error);
    return rabbit->open &&
           answered(rabbit, amqp_channel_open(rabbit->connection, CHANNEL), error) &&
           declare(rabbit, error) &&
           answered(rabbit, amqp_confirm_select(rabbit->connection, CHANNEL), error);
}

static amqp_table_entry_t header(const char *name, struct text value)
{
    return (amqp_table_entry_t){amqp_cstring_bytes(name),
                                {AMQP_FIELD_KIND_UTF8, .value.bytes = bytes_of(value)}};
}

static bool publish(struct rabbit *rabbit, struct parcel *parcel, struct error *error)
{
    struct text exchange =
        parcel_destination(parcel, rabbit->exchange, buffer_add, &rabbit->exchange_name);
    struct text key = parcel_destination(parcel, rabbit->routing_key, buffer_add, &rabbit->key);
    amqp_table_entry_t headers[] = {header("subject", parcel->subject),
                                    header("topic", parcel->topic)};
    amqp_basic_properties_t properties = {
        ._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG |
                  AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG |
                  AMQP_BASIC_TIMESTAMP_FLAG | AMQP_BASIC_TYPE_FLAG,
        .content_type = amqp_cstring_bytes(parcel->content_type),
        .headers = {COUNT_OF(headers), headers},
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .message_id = bytes_of(parcel->id),
        .timestamp = (uint64_t)parcel->at_ms / 1000,
        .type = bytes_of(parcel->type),
    };

    if (MAX(exchange.size, key.size) > SHORT_STRING_MAX) {
        parcel_fail(parcel, ATTEMPT_REJECTED, "its exchange or routing key is over 255 bytes");
        return true;
    }
    parcel->number = ++rabbit->published;
    return worked(amqp_basic_publish(rabbit->connection, CHANNEL, bytes_of(exchange), bytes_of(key),
                                     true, false, &properties, bytes_of(parcel->body)),
                  error);
}

/* A returned message is confirmed afterwards like any other, so a result is never replaced. */
static void confirm(struct parcel **parcels, size_t count, uint64_t tag, bool and_earlier,
                    bool taken)
{
    for (size_t i = 0; i < count && parcels[i]->number <= tag; i++) {
        if (parcels[i]->result != ATTEMPT_PENDING || !(and_earlier || parcels[i]->number == tag)) {
            continue;
        }
        if (taken) {
            parcels[i]->result = ATTEMPT_DELIVERED;
        } else {
            parcel_fail(parcels[i], ATTEMPT_UNAVAILABLE, "RabbitMQ refused it: is the queue full?");
        }
    }
}

static void take_back(struct parcel **parcels, size_t count,
                      const amqp_basic_properties_t *returned)
{
    struct parcel *parcel =
        returned->_flags & AMQP_BASIC_MESSAGE_ID_FLAG
            ? parcel_find(parcels, count,
                          (struct text){returned->message_id.bytes, returned->message_id.len})
            : NULL;

    if (parcel != NULL) {
        parcel_fail(parcel, ATTEMPT_FAILED, "no queue is bound to its routing key");
    }
}

static bool hear(struct rabbit *rabbit, struct parcel **parcels, size_t count, struct error *error)
{
    struct timeval timeout = timeout_of(rabbit);
    amqp_frame_t frame;

    amqp_maybe_release_buffers(rabbit->connection);
    if (!worked(amqp_simple_wait_frame_noblock(rabbit->connection, &frame, &timeout), error)) {
        return false;
    }
    if (frame.frame_type == AMQP_FRAME_HEADER) {
        take_back(parcels, count, frame.payload.properties.decoded);
    }
    const amqp_method_t *method = &frame.payload.method;
    if (frame.frame_type != AMQP_FRAME_METHOD || method->id == AMQP_BASIC_RETURN_METHOD) {
        return true;
    }
    if (method->id == AMQP_BASIC_ACK_METHOD) {
        const amqp_basic_ack_t *ack = method->decoded;
        confirm(parcels, count, ack->delivery_tag, ack->multiple, true);
    } else if (method->id == AMQP_BASIC_NACK_METHOD) {
        const amqp_basic_nack_t *nack = method->decoded;
        confirm(parcels, count, nack->delivery_tag, nack->multiple, false);
    } else {
        return closed_by_broker(method, error);
    }
    return true;
}

static bool deliver(struct target *target, struct parcel **parcels, size_t count,
                    struct error *error)
{
    struct rabbit *rabbit = (struct rabbit *)target;
    bool sound = true;

    for (size_t i = 0; i < count && sound; i++) {
        sound = parcels[i]->number > 0 || publish(rabbit, parcels[i], error);
    }
    /* Only the first is awaited, so that the broker has more to write while it syncs. */
    while (sound && parcels[0]->result == ATTEMPT_PENDING) {
        sound = hear(rabbit, parcels, count, error);
    }
    return sound;
}

static void disconnect(struct target *target)
{
    struct rabbit *rabbit = (struct rabbit *)target;

    if (rabbit->open) {
        amqp_set_rpc_timeout(rabbit->connection, &(struct timeval){.tv_usec = GOODBYE_US});
        amqp_connection_close(rabbit->connection, AMQP_REPLY_SUCCESS);
    }
    amqp_destroy_connection(rabbit->connection);
    buffer_free(&rabbit->exchange_name);
    buffer_free(&rabbit->key);
}

const struct target_driver amqp_driver = {
    sizeof(struct rabbit), settings, 1000, configure, connect_rabbit, deliver, disconnect,
};
