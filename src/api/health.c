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

static void answer_readiness(struct call *call)
{
    for (size_t space = 0; space < call->api->settings->space_count; space++) {
        if (!engine_report(call->api->engine, space).ready) {
            call->verdict.advice = "The store is failing. The server's log gives the cause.";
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
