/* What STOMP, RocketMQ and Redis servers send, through the real drivers on a wire that is only
 * memory. The first line names the driver, and the rest arrives a few bytes at a time. A delivery
 * must settle every message or give a cause. */
#include <stdlib.h>

#include "delivery/config.h"
#include "fuzz.h"
#include "net/socket.h"

#define PIECE_BYTES 61

static const struct broker {
    const char *name, *url, *setting;
} brokers[] = {
    {"stomp", "stomp://user:password@127.0.0.1", "destination"},
    {"rocketmq", "rocketmq://user:password@127.0.0.1", "topic"},
    {"redis", "redis://user:password@127.0.0.1/1", "stream"},
};

static struct text to_come;

FUZZ_WRAP(socket_open);
FUZZ_WRAP(socket_send);
FUZZ_WRAP(socket_receive);

bool fake_socket_open(struct socket *sock, const struct socket_route *route, struct error *error)
{
    (void)sock, (void)route, (void)error;
    return true;
}

bool fake_socket_send(struct socket *sock, struct error *error)
{
    (void)error;
    sock->out.size = 0;
    return true;
}

/* What is unread moves to a block of its own size, so that reading past it is caught. */
bool fake_socket_receive(struct socket *sock, struct error *error)
{
    size_t kept = sock->unread.size, more = MIN(to_come.size, PIECE_BYTES);

    if (more == 0) {
        return error_set(error, "the server closed the connection");
    }
    char *bytes = malloc(kept + more);
    memcpy(bytes, text_or(sock->unread, TEXT("")).at, kept);
    memcpy(bytes + kept, to_come.at, more);
    to_come = text_after(to_come, more);
    buffer_free(&sock->in);
    sock->in = (struct buffer){bytes, kept + more, kept + more, .on_heap = true};
    sock->unread = buffer_text(&sock->in);
    return fake_socket_send(sock, error);
}

void fuzz_start(void)
{
}

static struct message message_of(struct text id)
{
    struct text word = TEXT("word"), json = TEXT("{}");

    return (struct message){id, word, id, word, .body = json, .content_type = "application/json"};
}

static void deliver(struct target *target)
{
    struct message first = message_of(TEXT("a")), second = message_of(TEXT("b"));
    struct message *messages[] = {&first, &second};
    struct error error = {""};

    if (target->driver->connect(target, &error) &&
        target->driver->deliver(target, messages, COUNT_OF(messages), &error)) {
        INVARIANT(first.result != ATTEMPT_PENDING && second.result != ATTEMPT_PENDING);
    } else {
        INVARIANT(error.message[0] != '\0');
    }
    target->driver->disconnect(target);
}

static void talk_to(const struct broker *broker)
{
    struct entry entries[] = {{"url", broker->url, "here"}, {broker->setting, "events", "here"}};
    struct section section = {"subscription", "shop", "here",
                              .entries = {entries, COUNT_OF(entries), 0}};
    struct arena arena = {0};
    struct delivery_config config = {0};
    struct error error;

    INVARIANT(delivery_config_read(&config, &section, &arena, &error));
    deliver(config.target);
    arena_free(&arena);
}

void fuzz_one(struct text input)
{
    struct text name = fuzz_take(&input, '\n');

    to_come = input;
    for (size_t i = 0; i < COUNT_OF(brokers); i++) {
        if (text_equal(name, text_of(brokers[i].name))) {
            talk_to(&brokers[i]);
        }
    }
}
