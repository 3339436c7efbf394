/* /v1/me: what the caller may do, so that a client need not find out by being refused. */
#include "api/routes.h"
#include "base/json_writer.h"

static const char *const role_names[] = {
    [ROLE_READ] = "read", [ROLE_WRITE] = "write", [ROLE_ADMIN] = "admin"};

static void answer(struct call *call)
{
    const struct api_settings *settings = call->api->settings;
    struct buffer *out = call->out;

    json_open(out, '{');
    json_string(json_key(out, "role"),
                text_of(role_names[call->key ? call->key->role : ROLE_ADMIN]));
    json_boolean(json_key(out, "key_required"), call->key != NULL);
    json_open(json_key(out, "namespaces"), '[');
    for (size_t space = 0; space < settings->space_count; space++) {
        if (access_allows_space(call->key, space)) {
            json_string(out, settings->spaces[space].name);
        }
    }
    json_close(out, ']');
    json_open(json_key(out, "providers"), '[');
    for (size_t i = 0; i < settings->provider_count; i++) {
        json_string(out, text_of(settings->providers[i]->name));
    }
    json_close(out, ']');
    json_close(out, '}');
    call_finish(call, OUTCOME_OK);
}

const struct endpoint api_identity = {.answer = answer, .urgent = true, .spans_spaces = true};
