/* /healthz, /readyz and /openapi.json: what anyone may ask of the server itself. */
#include "api/routes.h"

/* Made by the build, from openapi.json. */
extern const unsigned char embedded_openapi[];
extern const size_t embedded_openapi_size;

static void answer_health(struct call *call)
{
    buffer_add(call->out, TEXT("{\"status\":\"ok\"}"));
    call_finish(call, OUTCOME_OK);
}

static bool names_a_space(const struct exchange *exchange)
{
    struct text name, value;
    bool named = false;

    for (struct text rest = exchange->headers; headers_next(&rest, &name, &value);) {
        named |= text_equal_caseless(name, TEXT("Lapse-Namespace"));
    }
    return named;
}

/* Asking about one namespace takes a key for it, like any call that would show that it exists. */
static void answer_readiness(struct call *call)
{
    bool only_one = names_a_space(call->exchange);
    enum outcome outcome = only_one ? api_identify(call) : OUTCOME_OK;

    if (outcome != OUTCOME_OK) {
        call_refuse(call, outcome);
        return;
    }
    size_t end = only_one ? call->job.space + 1 : call->api->settings->space_count;
    for (size_t space = only_one ? call->job.space : 0; space < end; space++) {
        if (!engine_report(call->api->engine, space).ready) {
            call->verdict.advice = "The store is failing, or this node's clock is off. The "
                                   "server's log gives the cause.";
            call_refuse(call, OUTCOME_STORE_UNAVAILABLE);
            return;
        }
    }
    answer_health(call);
}

static void answer_openapi(struct call *call)
{
    buffer_add(call->out, (struct text){(const char *)embedded_openapi, embedded_openapi_size});
    call->exchange->content_type = "application/json";
    call_finish(call, OUTCOME_OK);
}

const struct endpoint api_health = {.answer = answer_health, .urgent = true};
const struct endpoint api_readiness = {.answer = answer_readiness, .urgent = true};
const struct endpoint api_openapi = {.answer = answer_openapi};
