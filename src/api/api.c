#include "api/api.h"

#include "api/call.h"

static void read_headers(const struct exchange *exchange, struct credentials *credentials,
                         struct text *space)
{
    struct text name, value;

    for (struct text rest = exchange->headers; http_next_header(&rest, &name, &value);) {
        if (text_equal_caseless(name, TEXT("Host"))) {
            credentials->host = value;
        } else if (text_equal_caseless(name, TEXT("Origin"))) {
            credentials->origin = value;
        } else if (text_equal_caseless(name, TEXT("Authorization"))) {
            credentials->authorization = value;
        } else if (text_equal_caseless(name, TEXT("Lapse-Namespace"))) {
            *space = value;
        }
    }
}

enum outcome api_identify(struct call *call)
{
    const struct api_settings *settings = call->api->settings;
    struct credentials credentials = {0};
    struct text name = settings->spaces[0].name;

    read_headers(call->exchange, &credentials, &name);
    enum outcome outcome =
        access_identify(&settings->access, &credentials, &call->key, &call->verdict);
    if (outcome != OUTCOME_OK || (call->endpoint != NULL && call->endpoint->spans_spaces)) {
        return outcome;
    }
    size_t space = 0;
    while (space < settings->space_count && !text_equal(name, settings->spaces[space].name)) {
        space++;
    }
    if (space == settings->space_count) {
        call->verdict.advice = "No namespace has the name in Lapse-Namespace. Declare it in the "
                               "configuration file, as [namespace NAME].";
        return OUTCOME_NOT_FOUND;
    }
    if (!access_allows_space(call->key, space)) {
        call->verdict.advice = "This key is not for this namespace. Check Lapse-Namespace.";
        return OUTCOME_FORBIDDEN;
    }
    call->job.space = space;
    return OUTCOME_OK;
}

static void on_request(void *context, struct exchange *exchange)
{
    static const enum outcome outcome_of_fault[HTTP_FAULT_COUNT] = {
        [HTTP_MALFORMED] = OUTCOME_INVALID_REQUEST,
        [HTTP_TOO_SLOW] = OUTCOME_REQUEST_TIMEOUT,
        [HTTP_BODY_TOO_LARGE] = OUTCOME_TOO_LARGE,
        [HTTP_HEAD_TOO_LARGE] = OUTCOME_HEADERS_TOO_LARGE,
        [HTTP_OVERLOADED] = OUTCOME_OVERLOADED,
    };
    struct call *call = ARENA_NEW(&exchange->arena, struct call, 1);

    call->api = context;
    call->exchange = exchange;
    call->out = &exchange->reply;
    exchange->context = call;
    if (exchange->fault == HTTP_SOUND) {
        call_start(call, exchange->method, exchange->target, exchange->body);
        return;
    }
    if (exchange->fault_cause != NULL) {
        call->verdict.advice =
            arena_format(&exchange->arena, "That is not valid HTTP: %s.", exchange->fault_cause).at;
    }
    call_refuse(call, outcome_of_fault[exchange->fault]);
}

static void on_hurry(void *context, struct exchange *exchange)
{
    struct call *call = exchange->context;

    if (call->is_long_poll) {
        engine_abandon(((struct api *)context)->engine, &call->job);
    }
}

static void on_lull(void *context)
{
    struct api *api = context;

    if (!list_is_empty(&api->jobs)) {
        engine_submit(api->engine, &api->jobs);
    }
}

static void on_stopped(void *context)
{
    uv_close((uv_handle_t *)&((struct api *)context)->jobs_done, NULL);
}

static void ring(struct mailbox *mailbox)
{
    uv_async_send(&OWNER_OF(mailbox, struct api, mailbox)->jobs_done);
}

static void on_jobs_done(uv_async_t *handle)
{
    struct api *api = OWNER_OF(handle, struct api, jobs_done);
    struct list done;

    list_init(&done);
    engine_collect(api->engine, &api->mailbox, &done);
    for (struct list *link; (link = list_take(&done)) != NULL;) {
        call_resume(OWNER_OF(link, struct job, link));
    }
}

bool api_start(struct api *api, uv_loop_t *loop, const struct api_settings *settings,
               struct engine *engine, struct error *error)
{
    *api = (struct api){.settings = settings, .engine = engine, .random = random_new()};
    list_init(&api->jobs);
    mailbox_init(&api->mailbox, ring);
    int status = uv_async_init(loop, &api->jobs_done, on_jobs_done);
    if (status != 0) {
        return error_set(error, "cannot start the event loop: %s", uv_strerror(status));
    }
    struct http_handler handler = {api, on_request, on_hurry, on_lull, on_stopped};
    api->server = http_listen(loop, &settings->http, handler, error);
    if (api->server == NULL) {
        on_stopped(api);
    }
    return api->server != NULL;
}

void api_stop(struct api *api)
{
    http_stop(api->server);
}
