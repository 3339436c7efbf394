/* ActiveMQ, through STOMP 1.2. A message is persistent, and its receipt confirms it. */
#include "delivery/target.h"
#include "delivery/targets/stomp_frame.h"
#include "net/socket.h"

#define STOMP_PORT 61613

struct stomp {
    struct target target;
    const char *destination, *ca_file;

    struct socket sock;
    struct buffer name;
};

static const struct setting settings[] = {
    {"destination", offsetof(struct stomp, destination), SETTING_TEXT, .required = true},
    {"ca_file", offsetof(struct stomp, ca_file), .type = SETTING_FILE},
    {0},
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    const struct url *url = &target->url;

    /* The headers of CONNECT have no escapes. */
    if (strpbrk(arena_format(arena, "%.*s%.*s%s", TEXT_ARGS(text_of(url->user)),
                             TEXT_ARGS(text_of(url->password)), url->path)
                    .at,
                "\r\n")) {
        return settings_blame(section, "url", "must hold no line break", error);
    }
    return target_check_ca_file(target, section, "stomps", error) &&
           target_check_options(target, section, (const char *[]){NULL}, error) &&
           target_check_destination(section, "destination", error);
}

static bool receive(struct stomp *stomp, struct stomp_frame *frame, struct error *error)
{
    while (!stomp_take_frame(&stomp->sock.unread, frame)) {
        if (!socket_receive(&stomp->sock, error)) {
            return false;
        }
    }
    return true;
}

static bool broker_error(const struct stomp_frame *frame, struct error *error)
{
    return error_set(error, "the broker says: %.*s",
                     TEXT_ARGS(text_or(stomp_header(frame, "message"), frame->command)));
}

static bool connect_stomp(struct target *target, struct error *error)
{
    struct stomp *stomp = (struct stomp *)target;
    const struct url *url = &target->url;
    struct socket_route route = {url->host, url->port ? url->port : STOMP_PORT, target->timeout_ms,
                                 strcmp(url->scheme, "stomps") == 0, stomp->ca_file};
    struct stomp_frame frame;

    if (!socket_open(&stomp->sock, &route, error)) {
        return false;
    }
    buffer_format(&stomp->sock.out, "CONNECT\naccept-version:1.2\nhost:%s\nheart-beat:0,0\n",
                  url->path[0] ? url->path : url->host);
    if (url->user != NULL) {
        buffer_format(&stomp->sock.out, "login:%s\npasscode:%.*s\n", url->user,
                      TEXT_ARGS(text_of(url->password)));
    }
    buffer_add(&stomp->sock.out, TEXT("\n\0"));

    /* ActiveMQ sometimes hangs up on a wrong password before its ERROR frame has gone out. */
    if (!receive(stomp, &frame, error)) {
        return error_set(error, "the login got no answer (%s): check the port, user and password",
                         error->message);
    }
    return text_equal(frame.command, TEXT("CONNECTED")) || broker_error(&frame, error);
}

/* With no content-length, ActiveMQ gives a JMS consumer a text message. JSON holds no NUL. */
static void add_send(struct stomp *stomp, const struct message *message)
{
    struct buffer *out = &stomp->sock.out;

    buffer_add(out, TEXT("SEND\npersistent:true\n"));

    /* Unescaped, a comma in a topic would name a second destination. */
    stomp_add_header(out, "destination",
                     message_destination(message, stomp->destination, url_encode, &stomp->name));
    stomp_add_header(out, "receipt", message->id);
    stomp_add_header(out, "correlation-id", message->id);
    stomp_add_header(out, "content-type", text_of(message->content_type));
    stomp_add_header(out, "type", message->type);
    stomp_add_header(out, "subject", message->subject);
    stomp_add_header(out, "topic", message->topic);
    buffer_add_byte(out, '\n');
    stomp_add_json(out, message->body);
    buffer_add_byte(out, '\0');
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    struct stomp *stomp = (struct stomp *)target;
    struct stomp_frame frame;

    for (size_t i = 0; i < count; i++) {
        add_send(stomp, messages[i]);
    }
    for (size_t answered = 0; answered < count; answered++) {
        if (!receive(stomp, &frame, error)) {
            return false;
        }
        struct message *message = message_find(messages, count, stomp_header(&frame, "receipt-id"));
        if (message == NULL || message->result != ATTEMPT_PENDING) {
            return broker_error(&frame, error);
        }
        if (text_equal(frame.command, TEXT("RECEIPT"))) {
            message->result = ATTEMPT_DELIVERED;
        } else {
            broker_error(&frame, error);
            message_fail(message, ATTEMPT_FAILED, "%s", error->message);
        }
    }
    return true;
}

static void disconnect(struct target *target)
{
    socket_close(&((struct stomp *)target)->sock);
    buffer_free(&((struct stomp *)target)->name);
}

const struct target_driver stomp_driver = {
    sizeof(struct stomp), settings, 100, configure, connect_stomp, deliver, disconnect, NULL,
};
