/* RocketMQ's remoting protocol, with JSON headers: as much of it as a producer needs. */
#ifndef LAPSE_DELIVERY_TARGETS_REMOTING_H
#define LAPSE_DELIVERY_TARGETS_REMOTING_H

#include "base/arena.h"
#include "base/buffer.h"

#define REMOTING_QUEUES_MAX 4096

struct remoting_field {
    const char *name;
    struct text value;
};

struct remoting_request {
    int64_t code, opaque;
    const struct remoting_field *fields; /* In the byte order of their names, all lower case. */
    size_t field_count;
    struct text body;
    const char *access_key, *secret_key; /* NULL to leave it unsigned. */
};

struct remoting_reply {
    int64_t code, opaque; /* Each is -1 unless the frame is a valid reply. */
    struct text remark, body;
};

/* A queue that takes writes. */
struct remoting_queue {
    struct text address; /* Of its broker's master, as HOST:PORT. */
    int64_t id;
};

typedef VECTOR_OF(struct remoting_queue) remoting_route;

void remoting_write(struct buffer *out, const struct remoting_request *request,
                    struct arena *arena);

/* Take a frame off `*bytes`. False, leaving them alone, until one is there whole. */
bool remoting_take_reply(struct text *bytes, struct remoting_reply *reply, struct arena *arena);

/* A copy of the queues in a name server's answer, at most `per_broker_max` of each broker. */
remoting_route remoting_read_route(struct text body, int64_t per_broker_max, struct arena *arena);

#endif
