/* Publishes on an open RabbitMQ channel, and reads the confirmation of each message.
 *
 * Under a resource alarm (RabbitMQ's term for low memory or disk) the broker stops reading the
 * connection. When the alarm ends it takes all that was written, even if we have disconnected. So
 * the connection is kept, nothing more is written to it, and an event that was already written is
 * not published again. */
#ifndef LAPSE_DELIVERY_TARGETS_AMQP_PUBLISHER_H
#define LAPSE_DELIVERY_TARGETS_AMQP_PUBLISHER_H

#if __has_include(<rabbitmq-c/amqp.h>) /* The headers moved in 0.12. */
#include <rabbitmq-c/amqp.h>
#include <rabbitmq-c/ssl_socket.h>
#include <rabbitmq-c/tcp_socket.h>
#else
#include <amqp.h>
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#endif

#include "base/error.h"
#include "delivery/message.h"

#define CHANNEL          1
#define SHORT_STRING_MAX 255

struct messages {
    struct message **at; /* Published ones are in the order of their tags. */
    size_t count;
};

/* The first four are the caller's to set, and the rest to zero. */
struct amqp_publisher {
    amqp_connection_state_t connection;
    int64_t timeout_ms;
    const char *exchange, *routing_key;

    uint64_t published; /* The broker numbers a channel's messages from 1. */
    struct buffer exchange_name, key, body;
    struct text unsent; /* The end of `body`. */
    struct messages in_flight;

    bool blocked;
    struct error alarm;
    /* The id, tag and result of each that was written before an alarm. */
    struct messages postponed;
};

/* Set the socket's options, once it is connected. */
void amqp_publisher_start(const struct amqp_publisher *publisher);

/* As a target's `deliver`. */
bool amqp_publisher_deliver(struct amqp_publisher *publisher, struct messages in_flight,
                            struct error *error);

/* Leaves the connection to the caller. */
void amqp_publisher_free(struct amqp_publisher *publisher);

/* Describe a status of rabbitmq-c, or the broker's closing of a channel or connection. Each is true
 * only for success. */
bool amqp_publisher_check(int status, struct error *error);
bool amqp_publisher_close_error(const amqp_method_t *method, struct error *error);

#endif
