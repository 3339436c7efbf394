#include "api/api.h"

#include "api/routes.h"

/* A proxy and this server could each use a different copy of a repeated header. Returns the name
 * of one that is repeated, for the caller to refuse; otherwise NULL. */
static const char *read_credentials(const struct exchange *exchange, struct credentials *into)
{
    const struct {
        struct text name, *value;
    } wanted[] = {
        {TEXT("Host"), &into->host},
        {TEXT("Origin"), &into->origin},
        {TEXT("Authorization"), &into->authorization},
        {TEXT("Lapse-Namespace"), &into->space},
        {TEXT("Lapse-Actor"), &into->actor},
    };
    struct text name, value;

    *into = (struct credentials){0};
    for (struct text rest = exchange->headers; headers_next(&rest, &name, &value);) {
        for (size_t i = 0; i < COUNT_OF(wanted); i++) {
            if (!text_equal_caseless(name, wanted[i].name)) {
                continue;
            }
            if (wanted[i].value->at != NULL) {
                return wanted[i].name.at;
            }
            *wanted[i].value = value;
        }
    }
    return NULL;
}

static enum outcome enter_space(struct call *call, struct text name)
{
    const struct api_settings *settings = call->api->settings;
    size_t space = name.at ? api_space_index(settings, name) : settings->default_space;

    /* First, so that a key learns nothing of the namespaces that are not its own. */
    if (!access_allows_space(call->key, space)) {
        call->verdict.advice = "This key is not for this namespace. Check Lapse-Namespace.";
        return OUTCOME_FORBIDDEN;
    }
    if (space == settings->space_count) {
        call->verdict.advice = "No namespace has the name in Lapse-Namespace. Declare it in the "
                               "configuration file, as [namespace NAME].";
        return OUTCOME_NOT_FOUND;
    }
    call->job.space = space;
    return OUTCOME_OK;
}

enum outcome api_identify(struct call *call)
{
    struct credentials credentials;
    const char *repeated = read_credentials(call->exchange, &credentials);

    if (repeated != NULL) {
        return verdict_invalid(&call->verdict, repeated, "is a header that may be given only once");
    }
    call->actor = credentials.actor;
    enum outcome outcome =
        access_identify(&call->api->settings->access, &credentials, &call->key, &call->verdict);
    if (outcome != OUTCOME_OK || (call->route != NULL && call->route->spans_spaces)) {
        return outcome;
    }
    return enter_space(call, credentials.space);
}

size_t api_space_index(const struct api_settings *settings, struct text name)
{
    size_t space = 0;

    while (space < settings->space_count &&
           !(api_has_space(settings, space) && text_equal(name, settings->spaces[space].name))) {
        space++;
    }
    return space;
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
    call->job.space = call->api->settings->default_space;
    call->exchange = exchange;
    call->arena = &exchange->arena;
    call->random = &call->api->random;
    call->out = &exchange->reply;
    exchange->context = call;
    if (exchange->fault == HTTP_NO_FAULT) {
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

/* The engine's thread may be using the call, so access is checked on a copy. */
static void hurry_if_denied(void *context, struct exchange *exchange)
{
    const struct call *call = exchange->context;
    struct call copy = {.api = context, .exchange = exchange, .route = call->route};

    if (call->is_long_poll &&
        (api_identify(&copy) != OUTCOME_OK || call_check_access(&copy) != OUTCOME_OK)) {
        on_hurry(context, exchange);
    }
}

static void on_drained(void *context)
{
    struct api *api = context;

    if (!list_is_empty(&api->jobs)) {
        engine_submit(api->engine, &api->jobs);
    }
}

void api_replace_settings(struct api *api, struct api_settings *settings)
{
    on_drained(api);
    api->settings = settings;
    http_set_limits(api->server, &settings->http);
    http_visit(api->server, hurry_if_denied);
}

static void on_stopped(void *context)
{
    struct api *api = context;

    buffer_free(&api->openapi);
    uv_close((uv_handle_t *)&api->jobs_done, NULL);
}

static void wake(struct mailbox *mailbox)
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

bool api_start(struct api *api, uv_loop_t *loop, struct api_settings *settings,
               struct engine *engine, struct error *error)
{
    *api = (struct api){.settings = settings, .engine = engine, .random = random_new()};
    list_init(&api->jobs);
    mailbox_init(&api->mailbox, wake);
    int status = uv_async_init(loop, &api->jobs_done, on_jobs_done);
    if (status != 0) {
        return error_set(error, "cannot start the event loop: %s", uv_strerror(status));
    }
    struct http_handler handler = {api, on_request, on_hurry, on_drained, on_stopped};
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
