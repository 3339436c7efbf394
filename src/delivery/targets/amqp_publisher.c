#include "delivery/targets/amqp_publisher.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

/* rabbitmq-c's writes block, so none may be more than a writable socket is sure to take. This much
 * also fits the smallest frame that a broker may ask for. */
#define PIECE_BYTES 4000

/* A subscription's window, without its reserve. Any more would be published twice. */
#define POSTPONED_MAX 4096

#define KEEPALIVE_S 15

bool amqp_publisher_check(int status, struct error *error)
{
    return status == AMQP_STATUS_OK || error_set(error, "RabbitMQ: %s", amqp_error_string2(status));
}

bool amqp_publisher_close_error(const amqp_method_t *method, struct error *error)
{
    amqp_bytes_t cause = amqp_cstring_bytes("an unexpected answer");

    if (method->id == AMQP_CHANNEL_CLOSE_METHOD) {
        cause = ((const amqp_channel_close_t *)method->decoded)->reply_text;
    } else if (method->id == AMQP_CONNECTION_CLOSE_METHOD) {
        cause = ((const amqp_connection_close_t *)method->decoded)->reply_text;
    }
    return error_set(error, "RabbitMQ says: %.*s", (int)cause.len, (const char *)cause.bytes);
}

static void set_option(const struct amqp_publisher *publisher, int level, int option, int value)
{
    setsockopt(amqp_get_sockfd(publisher->connection), level, option, &value, sizeof value);
}

/* AMQP heartbeats are off, since an idle delivery worker could not send them. Instead the kernel
 * drops a broker that stops reading. During an alarm that is expected, so only keepalives are
 * used. */
static void set_timeouts(const struct amqp_publisher *publisher)
{
    set_option(publisher, IPPROTO_TCP, TCP_USER_TIMEOUT,
               publisher->blocked ? 0 : (int)publisher->timeout_ms);
    set_option(publisher, SOL_SOCKET, SO_KEEPALIVE, publisher->blocked);
}

void amqp_publisher_start(const struct amqp_publisher *publisher)
{
    set_option(publisher, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_S);
    set_option(publisher, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_S);
    set_timeouts(publisher);
}

/* Reading */

/* A returned message is confirmed afterwards like any other, so a result is never replaced. */
static void confirm_among(struct messages messages, uint64_t tag, bool and_earlier, bool taken)
{
    for (size_t i = 0; i < messages.count && messages.at[i]->send_tag <= tag; i++) {
        struct message *message = messages.at[i];
        if (message->result != ATTEMPT_PENDING || message->send_tag == 0 ||
            !(and_earlier || message->send_tag == tag)) {
            continue;
        }
        if (taken) {
            message->result = ATTEMPT_DELIVERED;
        } else {
            message_fail(message, ATTEMPT_UNAVAILABLE, "RabbitMQ refused it: is the queue full?");
        }
    }
}

static void confirm(struct amqp_publisher *publisher, uint64_t tag, bool and_earlier, bool taken)
{
    confirm_among(publisher->postponed, tag, and_earlier, taken);
    confirm_among(publisher->in_flight, tag, and_earlier, taken);
}

static void fail_returned(struct amqp_publisher *publisher, const amqp_basic_properties_t *returned)
{
    if (!(returned->_flags & AMQP_BASIC_MESSAGE_ID_FLAG)) {
        return;
    }
    struct text id = {returned->message_id.bytes, returned->message_id.len};
    struct message *message = message_find(publisher->postponed.at, publisher->postponed.count, id);

    message =
        message ? message : message_find(publisher->in_flight.at, publisher->in_flight.count, id);
    if (message != NULL) {
        message_fail(message, ATTEMPT_FAILED, "no queue is bound to its routing key");
    }
}

/* `blocked` is NULL at the alarm's end. */
static void note_alarm(struct amqp_publisher *publisher, const amqp_connection_blocked_t *blocked)
{
    publisher->blocked = blocked != NULL;
    if (blocked != NULL) {
        error_set(&publisher->alarm, "RabbitMQ has a resource alarm, and blocks publishers: %.*s",
                  (int)blocked->reason.len, (const char *)blocked->reason.bytes);
    }
    set_timeouts(publisher);
}

static bool take_method(struct amqp_publisher *publisher, const amqp_method_t *method,
                        struct error *error)
{
    const amqp_basic_ack_t *ack = method->decoded;
    const amqp_basic_nack_t *nack = method->decoded;

    switch (method->id) {
    case AMQP_BASIC_ACK_METHOD:
        confirm(publisher, ack->delivery_tag, ack->multiple, true);
        return true;
    case AMQP_BASIC_NACK_METHOD:
        confirm(publisher, nack->delivery_tag, nack->multiple, false);
        return true;
    case AMQP_BASIC_RETURN_METHOD:
        return true; /* The content header that follows identifies the message. */
    case AMQP_CONNECTION_BLOCKED_METHOD:
        note_alarm(publisher, method->decoded);
        return true;
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
        note_alarm(publisher, NULL);
        return true;
    default:
        return amqp_publisher_close_error(method, error);
    }
}

static bool take_frame(struct amqp_publisher *publisher, const amqp_frame_t *frame,
                       struct error *error)
{
    if (frame->frame_type == AMQP_FRAME_HEADER) {
        fail_returned(publisher, frame->payload.properties.decoded);
    }
    return frame->frame_type != AMQP_FRAME_METHOD ||
           take_method(publisher, &frame->payload.method, error);
}

static int next_frame(const struct amqp_publisher *publisher, int64_t wait_ms, amqp_frame_t *frame)
{
    struct timeval wait = {wait_ms / 1000, wait_ms % 1000 * 1000};

    amqp_maybe_release_buffers(publisher->connection);
    return amqp_simple_wait_frame_noblock(publisher->connection, frame, &wait);
}

/* Take the frames that are here already. */
static bool handle_arrived(struct amqp_publisher *publisher, struct error *error)
{
    amqp_frame_t frame;

    for (int status; (status = next_frame(publisher, 0, &frame)) != AMQP_STATUS_TIMEOUT;) {
        if (!amqp_publisher_check(status, error) || !take_frame(publisher, &frame, error)) {
            return false;
        }
    }
    return true;
}

/* During an alarm, each function from here on that waits or writes returns early, with success. */

static bool await_result(struct amqp_publisher *publisher, const struct message *message,
                         struct error *error)
{
    amqp_frame_t frame;

    while (!publisher->blocked && message->result == ATTEMPT_PENDING) {
        if (!amqp_publisher_check(next_frame(publisher, publisher->timeout_ms, &frame), error) ||
            !take_frame(publisher, &frame, error)) {
            return false;
        }
    }
    return true;
}

/* Writing */

static bool await_room(struct amqp_publisher *publisher, struct error *error)
{
    struct pollfd socket = {amqp_get_sockfd(publisher->connection), .events = POLLIN | POLLOUT};

    while (!publisher->blocked) {
        if (TEMP_FAILURE_RETRY(poll(&socket, 1, (int)publisher->timeout_ms)) <= 0) {
            return amqp_publisher_check(AMQP_STATUS_TIMEOUT, error);
        }
        if (socket.revents & POLLOUT) {
            return true;
        }
        if (!handle_arrived(publisher, error)) {
            return false;
        }
    }
    return true;
}

static amqp_bytes_t bytes_of(struct text text)
{
    return (amqp_bytes_t){text.size, (void *)text.at};
}

/* Write the rest of the last message, and wait until there is room for the next. */
static bool finish_message(struct amqp_publisher *publisher, struct error *error)
{
    while (await_room(publisher, error)) {
        if (publisher->blocked || publisher->unsent.size == 0) {
            return true;
        }
        struct text piece = {publisher->unsent.at, MIN(publisher->unsent.size, PIECE_BYTES)};
        amqp_frame_t frame = {AMQP_FRAME_BODY, CHANNEL, .payload.body_fragment = bytes_of(piece)};
        if (!amqp_publisher_check(amqp_send_frame(publisher->connection, &frame), error)) {
            return false;
        }
        publisher->unsent = text_after(publisher->unsent, piece.size);
    }
    return false;
}

static amqp_table_entry_t header(const char *name, struct text value)
{
    return (amqp_table_entry_t){amqp_cstring_bytes(name),
                                {AMQP_FIELD_KIND_UTF8, .value.bytes = bytes_of(value)}};
}

static int send_properties(const struct amqp_publisher *publisher, const struct message *message)
{
    amqp_table_entry_t headers[] = {header("subject", message->subject),
                                    header("topic", message->topic)};
    amqp_basic_properties_t properties = {
        ._flags = AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_HEADERS_FLAG |
                  AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG |
                  AMQP_BASIC_TIMESTAMP_FLAG | AMQP_BASIC_TYPE_FLAG,
        .content_type = amqp_cstring_bytes(message->content_type),
        .headers = {COUNT_OF(headers), headers},
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .message_id = bytes_of(message->id),
        .timestamp = (uint64_t)message->at_ms / 1000,
        .type = bytes_of(message->type),
    };
    amqp_frame_t frame = {
        AMQP_FRAME_HEADER, CHANNEL,
        .payload.properties = {AMQP_BASIC_CLASS, message->body.size, .decoded = &properties}};

    return amqp_send_frame(publisher->connection, &frame);
}

static bool publish(struct amqp_publisher *publisher, struct message *message, struct error *error)
{
    struct text exchange =
        message_destination(message, publisher->exchange, buffer_add, &publisher->exchange_name);
    struct text key =
        message_destination(message, publisher->routing_key, buffer_add, &publisher->key);
    amqp_basic_publish_t method = {
        .exchange = bytes_of(exchange), .routing_key = bytes_of(key), .mandatory = true};

    if (MAX(exchange.size, key.size) > SHORT_STRING_MAX) {
        message_fail(message, ATTEMPT_REJECTED, "its exchange or routing key is over 255 bytes");
        return true;
    }
    message->send_tag = ++publisher->published;
    publisher->body.size = 0;
    buffer_add(&publisher->body, message->body); /* An alarm may outlast the message. */
    publisher->unsent = buffer_text(&publisher->body);

    int status =
        amqp_send_method(publisher->connection, CHANNEL, AMQP_BASIC_PUBLISH_METHOD, &method);
    return amqp_publisher_check(status, error) &&
           amqp_publisher_check(send_properties(publisher, message), error) &&
           finish_message(publisher, error);
}

/* Alarms */

static void remember(struct messages *postponed, const struct message *message)
{
    if (postponed->at == NULL) {
        postponed->at = memory_new(POSTPONED_MAX * sizeof(struct message *));
    }
    if (postponed->count < POSTPONED_MAX) {
        struct message *stub = memory_new(sizeof *stub + message->id.size + 1);
        stub->id =
            (struct text){memcpy(stub + 1, message->id.at, message->id.size), message->id.size};
        stub->send_tag = message->send_tag;
        postponed->at[postponed->count++] = stub;
    }
}

/* Fail the pending messages, so that the delivery worker reports the alarm and retries them later.
 * Those already written are remembered. */
static void postpone_in_flight(struct amqp_publisher *publisher)
{
    for (size_t i = 0; i < publisher->in_flight.count; i++) {
        struct message *message = publisher->in_flight.at[i];
        if (message->result != ATTEMPT_PENDING) {
            continue;
        }
        if (message->send_tag > 0) {
            remember(&publisher->postponed, message);
        }
        message_fail(message, ATTEMPT_UNAVAILABLE, "%s", publisher->alarm.message);
    }
}

static bool await_postponed(struct amqp_publisher *publisher, struct error *error)
{
    bool ok = finish_message(publisher, error);

    for (size_t i = 0; i < publisher->postponed.count && ok; i++) {
        ok = await_result(publisher, publisher->postponed.at[i], error);
    }
    return ok;
}

/* Whether the broker took this event after an alarm. It is then forgotten, so that a rewind sends
 * it again. Call only once all of them have their results, when their order no longer matters. */
static bool was_taken(struct messages *postponed, const struct message *message)
{
    for (size_t i = 0; i < postponed->count; i++) {
        struct message *stub = postponed->at[i];
        if (text_equal(stub->id, message->id)) {
            bool taken = stub->result == ATTEMPT_DELIVERED;
            postponed->at[i] = postponed->at[--postponed->count];
            free(stub);
            return taken;
        }
    }
    return false;
}

static bool publish_in_flight(struct amqp_publisher *publisher, struct error *error)
{
    bool ok = true;

    /* Without the cork, each frame would be a packet of its own. */
    set_option(publisher, IPPROTO_TCP, TCP_CORK, true);
    for (size_t i = 0; i < publisher->in_flight.count && ok && !publisher->blocked; i++) {
        struct message *message = publisher->in_flight.at[i];
        if (message->send_tag > 0) {
            continue;
        }
        if (was_taken(&publisher->postponed, message)) {
            message->result = ATTEMPT_DELIVERED;
        } else {
            ok = publish(publisher, message, error);
        }
    }
    set_option(publisher, IPPROTO_TCP, TCP_CORK, false);
    return ok;
}

bool amqp_publisher_deliver(struct amqp_publisher *publisher, struct messages in_flight,
                            struct error *error)
{
    publisher->in_flight = in_flight;

    /* Only the first is awaited, so that the broker has more to write while it syncs. */
    bool ok = handle_arrived(publisher, error) && await_postponed(publisher, error) &&
              publish_in_flight(publisher, error) &&
              await_result(publisher, in_flight.at[0], error);
    if (ok && publisher->blocked) {
        postpone_in_flight(publisher);
    }
    return ok;
}

void amqp_publisher_free(struct amqp_publisher *publisher)
{
    for (size_t i = 0; i < publisher->postponed.count; i++) {
        free(publisher->postponed.at[i]);
    }
    free(publisher->postponed.at);
    buffer_free(&publisher->exchange_name);
    buffer_free(&publisher->key);
    buffer_free(&publisher->body);
}
