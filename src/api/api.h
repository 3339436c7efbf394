/* The HTTP API: the handler that joins the HTTP server to the engine. Its state belongs to the
 * network thread, apart from `rendered_bytes`, which is atomic. */
#ifndef LAPSE_API_API_H
#define LAPSE_API_API_H

#include "api/access.h"
#include "engine/engine.h"
#include "http/http.h"
#include "payment/provider.h"
#include "source/source.h"

/* Borrowed for as long as the API runs. The first namespace is the default one. */
struct api_settings {
    struct http_settings http;
    struct access access;
    const struct space_settings *spaces;
    size_t space_count;
    struct provider *const *providers;
    size_t provider_count;
    struct source *const *sources;
    size_t source_count;
    struct store *embedded_store; /* If there is one, and only for checkpoints. */
};

struct api {
    const struct api_settings *settings;
    struct access access; /* The keys in force: at first, those of the settings. */
    struct engine *engine;
    struct http_server *server;
    struct mailbox mailbox;
    uv_async_t jobs_done;
    struct list jobs;             /* Decoded in this turn of the loop, and not yet submitted. */
    atomic_size_t rendered_bytes; /* Of long replies that the HTTP server has yet to be given. */
    struct random random;
    struct buffer openapi; /* Empty until it is first asked for. */
    int64_t outcome_counts[OUTCOME_COUNT];
};

/* Listen. Whatever the result, run the loop until it is empty. */
bool api_start(struct api *api, uv_loop_t *loop, const struct api_settings *settings,
               struct engine *engine, struct error *error);

/* Use these keys from now on, and stop using the earlier ones. A long poll that they would not
 * allow ends at once; every other call in progress completes. */
void api_set_access(struct api *api, struct access access);

/* Answer the requests in progress, then leave the loop. */
void api_stop(struct api *api);

/* The index of the namespace; `space_count` if none has the name. */
size_t api_space_index(const struct api_settings *settings, struct text name);

/* Find the key and the namespace of a call from its headers. */
struct call;
enum outcome api_identify(struct call *call);

#endif
