#include "cli/checkpoint.h"

#include <unistd.h>

#include "api/backup.h"
#include "base/json_reader.h"
#include "net/http_client.h"
#include "store/rocksdb.h"

#define TIMEOUT_MS (5 * MINUTE_MS)

/* The reply's body is absent unless it is JSON. */
static bool post(const struct config *config, const char *server, struct text *body,
                 struct arena *arena, struct error *error)
{
    const char *authorization = NULL;
    struct http_call call = {0};

    for (size_t i = 0; i < config->keys.count; i++) {
        if (backup_allows_key(&config->api, &config->keys.at[i])) {
            authorization = arena_format(arena, "Authorization: Bearer %.*s", SECRET_BYTES_MAX,
                                         config->keys.at[i].secret)
                                .at;
        }
    }
    struct http_call_request request = {arena_format(arena, "http://%s/v1/checkpoints", server).at,
                                        &authorization, authorization != NULL, TEXT(""),
                                        .timeout_ms = TIMEOUT_MS};
    bool answered =
        http_call_run(&call, &request) ||
        error_set(error,
                  "the store is in use, and no server answers at %s: %s. Give --listen as "
                  "the server has it.",
                  server, call.error);
    *body = json_or_absent(buffer_move(&call.body, arena));
    http_call_free(NULL, &call);
    return answered;
}

/* The folder is removed after use, so a name that could lead anywhere else is refused. */
static bool names_checkpoint(struct text name)
{
    return text_is_name(name) && text_take(&name, TEXT(CHECKPOINT_PREFIX));
}

const char *checkpoint_request(const struct config *config, struct arena *arena,
                               struct error *error)
{
    struct buffer address = {0};
    struct text body;

    address_write(&address, &config->api.http.address);
    const char *server = buffer_move(&address, arena).at;
    if (!post(config, server, &body, arena, error)) {
        return NULL;
    }
    struct text name = json_member_text(body, "name", arena);
    if (!names_checkpoint(name)) {
        struct text code = json_member_text(body, "code", arena),
                    detail = json_member_text(body, "detail", arena);
        if (text_equal(code, text_of(outcome_facts[OUTCOME_UNAUTHORIZED].code))) {
            detail = TEXT("it needs an admin key for every namespace: set LAPSE_ADMIN_KEY, or give "
                          "its --config");
        }
        detail = text_or(detail, TEXT("it does not answer as lapse does"));
        error_set(error, "the server at %s made no checkpoint: %.*s", server, TEXT_ARGS(detail));
        return NULL;
    }
    const char *path = arena_format(arena, "%s/%.*s", config->store, TEXT_ARGS(name)).at;
    if (access(path, F_OK) != 0) {
        error_set(error,
                  "the checkpoint is not in %s: the server at %s has another store, or "
                  "another backup has just replaced it",
                  config->store, server);
        return NULL;
    }
    return path;
}
