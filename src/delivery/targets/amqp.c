/* RabbitMQ. A message is persistent and mandatory, and is delivered once the broker has confirmed
 * it without returning it. */
#include <sys/time.h>

#include "base/invariant.h"
#include "delivery/target.h"
#include "delivery/targets/amqp_publisher.h"

#define CLOSE_US            100000
#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"

struct rabbit {
    struct target target;
    const char *exchange, *routing_key, *exchange_type, *queue, *binding_key, *ca_file;

    amqp_connection_state_t connection;
    bool open;
    struct amqp_publisher publisher;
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
    rabbit->binding_key = rabbit->binding_key ? rabbit->binding_key : rabbit->routing_key;
    rabbit->exchange = rabbit->exchange ? rabbit->exchange : "";
    return target_check_ca_file(target, section, "amqps", error) && check_names(section, error) &&
           target_check_options(target, section, (const char *[]){NULL}, error);
}

static struct timeval timeout_of(const struct rabbit *rabbit)
{
    return (struct timeval){rabbit->target.timeout_ms / 1000,
                            rabbit->target.timeout_ms % 1000 * 1000};
}

static bool check_reply(amqp_rpc_reply_t reply, struct error *error)
{
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION) {
        return amqp_publisher_close_error(&reply.reply, error);
    }
    return reply.reply_type == AMQP_RESPONSE_NORMAL ||
           amqp_publisher_check(reply.library_error, error);
}

/* `answer` is what a call to the broker gave. */
static bool check_answer(const struct rabbit *rabbit, const void *answer, struct error *error)
{
    return answer != NULL || check_reply(amqp_get_rpc_reply(rabbit->connection), error);
}

static bool open_socket(struct rabbit *rabbit, struct error *error)
{
    const struct url *url = &rabbit->target.url;
    bool tls = strcmp(url->scheme, "amqps") == 0;
    amqp_socket_t *socket = (tls ? amqp_ssl_socket_new : amqp_tcp_socket_new)(rabbit->connection);
    struct timeval timeout = timeout_of(rabbit);
    const char *authorities = rabbit->ca_file ? rabbit->ca_file : SYSTEM_CERTIFICATES;
    int port = tls ? 5671 : 5672;

    INVARIANT(socket != NULL);
    amqp_set_handshake_timeout(rabbit->connection, &timeout);
    amqp_set_rpc_timeout(rabbit->connection, &timeout);
    int status = tls ? amqp_ssl_socket_set_cacert(socket, authorities) : AMQP_STATUS_OK;
    if (status == AMQP_STATUS_OK) {
        status =
            amqp_socket_open_noblock(socket, url->host, url->port ? url->port : port, &timeout);
    }
    if (!amqp_publisher_check(status, error)) {
        return false;
    }
    amqp_publisher_start(&rabbit->publisher);
    return true;
}

/* The broker reports a resource alarm only to a client that asks for it. */
static bool log_in(const struct rabbit *rabbit, struct error *error)
{
    const struct url *url = &rabbit->target.url;
    amqp_table_entry_t alarms = {amqp_cstring_bytes("connection.blocked"),
                                 {AMQP_FIELD_KIND_BOOLEAN, .value.boolean = true}};
    amqp_table_entry_t capabilities = {amqp_cstring_bytes("capabilities"),
                                       {AMQP_FIELD_KIND_TABLE, .value.table = {1, &alarms}}};

    return check_reply(
        amqp_login_with_properties(rabbit->connection, url->path[0] ? url->path : "/", CHANNEL,
                                   AMQP_DEFAULT_FRAME_SIZE, 0, &(amqp_table_t){1, &capabilities},
                                   AMQP_SASL_METHOD_PLAIN, url->user ? url->user : "guest",
                                   url->password ? url->password : "guest"),
        error);
}

static bool open_channel(const struct rabbit *rabbit, struct error *error)
{
    return check_answer(rabbit, amqp_channel_open(rabbit->connection, CHANNEL), error);
}

/* The broker compares durability and an exchange's type first. So this error means that the queue
 * or exchange exists and is usable, but has other options: a quorum queue, for instance. */
static bool differs_only_in_options(const struct error *refusal)
{
    return strstr(refusal->message, "PRECONDITION_FAILED - inequivalent arg 'x-") != NULL ||
           strstr(refusal->message, "PRECONDITION_FAILED - inequivalent arg 'alternate-") != NULL;
}

/* `answer` is what a declaration gave. A refusal closes the channel. */
static bool check_declaration(const struct rabbit *rabbit, const void *answer, struct error *error)
{
    if (check_answer(rabbit, answer, error)) {
        return true;
    }
    return differs_only_in_options(error) &&
           amqp_publisher_check(amqp_send_method(rabbit->connection, CHANNEL,
                                                 AMQP_CHANNEL_CLOSE_OK_METHOD,
                                                 &(amqp_channel_close_ok_t){0}),
                                error) &&
           open_channel(rabbit, error);
}

/* All that is declared is durable. */
static bool declare(const struct rabbit *rabbit, struct error *error)
{
    amqp_connection_state_t connection = rabbit->connection;
    amqp_bytes_t exchange = amqp_cstring_bytes(rabbit->exchange);
    amqp_bytes_t queue = amqp_cstring_bytes(rabbit->queue ? rabbit->queue : "");

    if (rabbit->exchange_type != NULL &&
        !check_declaration(rabbit,
                           amqp_exchange_declare(connection, CHANNEL, exchange,
                                                 amqp_cstring_bytes(rabbit->exchange_type), false,
                                                 true, false, false, amqp_empty_table),
                           error)) {
        return false;
    }
    if (queue.len > 0 &&
        !check_declaration(rabbit,
                           amqp_queue_declare(connection, CHANNEL, queue, false, true, false, false,
                                              amqp_empty_table),
                           error)) {
        return false;
    }
    return queue.len == 0 || exchange.len == 0 ||
           check_answer(rabbit,
                        amqp_queue_bind(connection, CHANNEL, queue, exchange,
                                        amqp_cstring_bytes(rabbit->binding_key), amqp_empty_table),
                        error);
}

static bool connect_rabbit(struct target *target, struct error *error)
{
    struct rabbit *rabbit = (struct rabbit *)target;

    rabbit->connection = amqp_new_connection();
    INVARIANT(rabbit->connection != NULL);
    rabbit->publisher =
        (struct amqp_publisher){rabbit->connection, target->timeout_ms, rabbit->exchange,
                                .routing_key = rabbit->routing_key};
    rabbit->open = open_socket(rabbit, error) && log_in(rabbit, error);
    return rabbit->open && open_channel(rabbit, error) && declare(rabbit, error) &&
           check_answer(rabbit, amqp_confirm_select(rabbit->connection, CHANNEL), error);
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    return amqp_publisher_deliver(&((struct rabbit *)target)->publisher,
                                  (struct messages){messages, count}, error);
}

static void disconnect(struct target *target)
{
    struct rabbit *rabbit = (struct rabbit *)target;

    /* A clean close must not block on a full socket, or be written in the middle of a message. */
    if (rabbit->open && !rabbit->publisher.blocked && rabbit->publisher.unsent.size == 0) {
        amqp_set_rpc_timeout(rabbit->connection, &(struct timeval){.tv_usec = CLOSE_US});
        amqp_connection_close(rabbit->connection, AMQP_REPLY_SUCCESS);
    }
    amqp_destroy_connection(rabbit->connection);
    amqp_publisher_free(&rabbit->publisher);
}

const struct target_driver amqp_driver = {
    sizeof(struct rabbit), settings, 1000, configure, connect_rabbit, deliver, disconnect, NULL,
};
