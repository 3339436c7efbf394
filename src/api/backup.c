/* /v1/checkpoints. The caller names no path, and gets no data: the server writes only inside its
 * own store, and reading the checkpoint takes access to that folder. */
#include "api/backup.h"

#include "api/routes.h"
#include "base/invariant.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "store/rocksdb.h"

/* It waits for the disk, so it is made on a thread of libuv's pool. */
struct checkpoint {
    uv_work_t work;
    struct call *call;
    struct arena arena;
    struct text name;
    bool made;
    struct error error;
};

bool backup_allows_key(const struct api_settings *settings, const struct key *key)
{
    bool allowed = access_allows_role(key, ROLE_ADMIN);

    for (size_t space = 0; space < settings->space_count; space++) {
        allowed &= access_allows_space(key, space);
    }
    return allowed;
}

static void make(uv_work_t *work)
{
    struct checkpoint *checkpoint = OWNER_OF(work, struct checkpoint, work);

    checkpoint->made =
        rocksdb_store_checkpoint(checkpoint->call->api->settings->embedded_store,
                                 &checkpoint->arena, &checkpoint->name, &checkpoint->error);
}

static void reply(uv_work_t *work, int status)
{
    struct checkpoint *checkpoint = OWNER_OF(work, struct checkpoint, work);
    struct call *call = checkpoint->call;

    (void)status;
    if (!checkpoint->made) {
        arena_free(&checkpoint->arena);
        log_warn("no checkpoint was made: %s", checkpoint->error.message);
        call->verdict.advice = checkpoint->error.message;
        call_refuse(call, OUTCOME_STORE_UNAVAILABLE);
        return;
    }
    log_info("made %s for a backup", checkpoint->name.at);
    json_open(call->out, '{');
    json_string(json_key(call->out, "name"), checkpoint->name);
    json_close(call->out, '}');
    arena_free(&checkpoint->arena);
    call_finish(call, OUTCOME_CREATED);
}

static enum outcome check(struct call *call)
{
    if (!backup_allows_key(call->api->settings, call->key)) {
        call->verdict.advice = "A checkpoint holds every namespace, so it needs a key for all.";
        return OUTCOME_FORBIDDEN;
    }
    if (call->api->settings->embedded_store == NULL) {
        call->verdict.advice = "The store is a shared database. Use that database's own backup.";
        return OUTCOME_INVALID_REQUEST;
    }
    return OUTCOME_OK;
}

static void answer(struct call *call)
{
    struct checkpoint *checkpoint = ARENA_NEW(&call->exchange->arena, struct checkpoint, 1);

    checkpoint->call = call;
    INVARIANT(uv_queue_work(call->api->jobs_done.loop, &checkpoint->work, make, reply) == 0);
}

const struct endpoint api_checkpoint = {EMPTY_SHAPE, .prepare = check, .answer = answer,
                                        .spans_spaces = true};
