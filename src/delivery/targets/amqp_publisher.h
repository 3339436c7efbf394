/* Publishing on an open RabbitMQ channel, and hearing what became of each message.
 *
 * Under a resource alarm the broker stops reading the connection, and takes all that was written
 * once the alarm ends, even if we have hung up by then. So the connection is kept, nothing more is
 * written to it, and an event that is already in it is not published again. */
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
    struct message **at; /* Those that are published are in the order of their numbers. */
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
    struct messages flight;

    bool blocked;
    struct error alarm;
    struct messages postponed; /* The id, number and result of each that an alarm caught. */
};

/* Set the socket's options, once it is connected. */
void amqp_publisher_start(const struct amqp_publisher *publisher);

/* As a target's `deliver`. */
bool amqp_publisher_deliver(struct amqp_publisher *publisher, struct messages flight,
                            struct error *error);

/* Leaves the connection to the caller. */
void amqp_publisher_free(struct amqp_publisher *publisher);

/* The errors of rabbitmq-c and of the broker, in words. */
bool amqp_publisher_worked(int status, struct error *error);
bool amqp_publisher_closed(const amqp_method_t *method, struct error *error);

#endif
