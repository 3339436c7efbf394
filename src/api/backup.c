/* /v1/checkpoints. The caller names no path, and gets no data: the server writes only inside its
 * own store, and reading the checkpoint takes access to that folder. */
#include "api/backup.h"

#include "api/routes.h"
#include "base/invariant.h"
#include "base/log.h"
#include "store/rocksdb.h"

/* It waits for the disk, so it is made on a thread of libuv's pool. */
struct checkpoint {
    uv_work_t work;
    struct call *call;
    struct store *store;
    struct arena arena;
    struct text name;
    bool made;
    struct error error;
};

bool backup_allows_key(const struct api_settings *settings, const struct key *key)
{
    bool allowed = access_allows_role(key, ROLE_ADMIN);

    for (size_t space = 0; space < settings->space_count; space++) {
        allowed &= !api_has_space(settings, space) || access_allows_space(key, space);
    }
    return allowed;
}

static void make(uv_work_t *work)
{
    struct checkpoint *checkpoint = OWNER_OF(work, struct checkpoint, work);

    checkpoint->made = rocksdb_store_checkpoint(checkpoint->store, &checkpoint->arena,
                                                &checkpoint->name, &checkpoint->error);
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
    checkpoint->name = arena_copy(&call->exchange->arena, checkpoint->name);
    arena_free(&checkpoint->arena);
    call_reply(call, OUTCOME_CREATED, checkpoint);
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
    checkpoint->store = call->api->settings->embedded_store;
    INVARIANT(uv_queue_work(call->api->jobs_done.loop, &checkpoint->work, make, reply) == 0);
}

/* clang-format off */
static const struct field checkpoint_fields[] = {OUTPUT(struct checkpoint, name, "name", TEXT, 0, "Its folder, inside the store's.")};
static const struct shape checkpoint_shape = {SHAPE(struct checkpoint, checkpoint_fields)};

static const struct route routes[] = {
    {"POST", "/v1/checkpoints", ROLE_ADMIN, "createCheckpoint", "Freeze the embedded store, for a backup",
     .doc = "`lapse backup` calls this, and then copies the checkpoint. It is a folder inside the store's, named by the server, and it lasts "
            "until the next checkpoint or start. The key must be for every namespace. A shared database is refused: use its own backup.",
     .reply = &checkpoint_shape, .created = "It holds all that was acknowledged before the call.", REFUSALS(OUTCOME_STORE_UNAVAILABLE),
     .prepare = check, .answer = answer, .spans_spaces = true},
};
/* clang-format on */

const struct route_table backup_routes = {ROUTES(routes), .tag = "Server"};
