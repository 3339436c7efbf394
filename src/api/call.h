/* One call of the API, on its way from a request to a reply, and the endpoints that serve calls.
 *
 * A call is decoded on the network thread, decided and rendered on the engine's, and sent from the
 * network thread again. It is on one thread at a time. */
#ifndef LAPSE_API_CALL_H
#define LAPSE_API_CALL_H

#include "api/api.h"
#include "api/fields.h"
#include "core/txn/limits.h"
#include "engine/event_log.h"
#include "engine/listing.h"
#include "http/http.h"

#define WAIT_MS_MAX (5 * MINUTE_MS)

struct call {
    struct job job;
    struct api *api;
    struct exchange *exchange; /* Whose arena the call is in. */
    struct bundle *bundle;     /* The /v1/batch request that it is part of, if any. */
    const struct key *key;     /* Only while call_start() runs: a reload frees it. */
    const struct endpoint *endpoint;
    enum role role; /* That its route needs. */
    bool is_long_poll;

    void *input;
    uint64_t fingerprint;

    struct verdict verdict;
    union {
        struct listing listing;
        struct event_log_page page;
    };
    struct buffer *out;
    size_t rendered_bytes; /* Its part of the API's. */
};

struct endpoint {
    struct shape shape;

    /* Optional, on the network thread: complete the input. Anything but OK is a refusal. */
    enum outcome (*prepare)(struct call *call);

    /* The rule, on the engine's thread. */
    enum outcome (*decide)(struct call *call, struct batch *batch);

    /* Optional: write a success. Without it, the reply is the verdict's record. */
    void (*render)(struct call *call, struct batch *batch);

    /* Optional, on the network thread once the outcome is final: change the reply to something
     * other than JSON, by setting the exchange's content type. */
    void (*finalize)(struct call *call, enum outcome outcome);

    /* In place of those, for an endpoint that the engine has no part in. It must see to it that
     * call_finish() is called, now or later. */
    void (*answer)(struct call *call);

    /* For a list. */
    listing_function *list;
    const char *plural;

    /* It saves money or frees stock, so it is let in, and goes first, when the server is busy. */
    bool urgent;

    bool needs_body;   /* Though none of its fields is required: a lost body must make nothing. */
    bool path_only;    /* Its query and body are not fields. */
    bool spans_spaces; /* It is about no one namespace. */
};

/* Route and decode a call, and answer it or queue it for the engine. */
void call_start(struct call *call, struct text method, struct text target, struct text body);

/* End a call whose reply is in `out`, or with a problem in place of whatever is there. */
void call_finish(struct call *call, enum outcome outcome);
void call_refuse(struct call *call, enum outcome outcome);

/* The engine has handed the call's job back. */
void call_resume(struct job *job);

/* Rules and renderers that several endpoints share. */

/* For `prepare`: make the call a long poll, unless `wait_ms` is absent. */
enum outcome call_wait(struct call *call, int64_t wait_ms);

/* Decide a read of the record whose id is the whole input. */
enum outcome call_read(struct call *call, struct batch *batch, const struct kind *kind);

/* For an input that starts with a struct listing_query. */
enum outcome call_list(struct call *call, struct batch *batch);
void call_render_listing(struct call *call, struct batch *batch);

#define LIST_ENDPOINT(fields, function, name)                                                      \
    {                                                                                              \
        {SHAPE(struct listing_query, fields)}, .decide = call_list, .render = call_render_listing, \
                                               .list = (function), .plural = (name)                \
    }

#define LIST_LIMIT_DEFAULT 100
#define LIST_LIMIT_MAX     1000

#define PAGE_FIELDS                                                                                \
    INPUT(struct listing_query, limit, "limit", INTEGER, OPTIONAL, "", .min = 1,                   \
          .max = LIST_LIMIT_MAX),                                                                  \
        INPUT(struct listing_query, after, "after", CURSOR, OPTIONAL, "")

/* For an endpoint whose input is only the id in its path. */
extern const struct field id_fields[1];
#define ID_SHAPE                                                                                   \
    {                                                                                              \
        SHAPE(struct text, id_fields)                                                              \
    }

/* A shape of no fields, so that any which is sent is refused. */
#define EMPTY_SHAPE                                                                                \
    {                                                                                              \
        id_fields, 0, .size = 1                                                                    \
    }

#endif
