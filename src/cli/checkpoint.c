/* One request to this same machine, on a plain socket, so that a build without libcurl has backups
 * too. */
#include "cli/checkpoint.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/backup.h"
#include "base/json_reader.h"
#include "store/rocksdb.h"

#define REPLY_BYTES_MAX (4 * KIB)
#define PATIENCE_S      300

static struct text request_of(const struct config *config, struct arena *arena)
{
    const char *authorization = "";

    for (size_t i = 0; i < config->keys.count; i++) {
        if (backup_allows_key(&config->api, &config->keys.at[i])) {
            authorization = arena_format(arena, "Authorization: Bearer %.*s\r\n", SECRET_BYTES_MAX,
                                         config->keys.at[i].secret)
                                .at;
        }
    }
    return arena_format(arena, "POST /v1/checkpoints HTTP/1.0\r\nHost: localhost\r\n%s\r\n",
                        authorization);
}

/* The server closes the connection after its reply. Ctrl-Z interrupts a wait that has a timeout. */
static ssize_t receive_all(int server, char *reply)
{
    size_t size = 0;

    for (ssize_t some = 1; some > 0 && size < REPLY_BYTES_MAX; size += (size_t)some) {
        some = TEMP_FAILURE_RETRY(recv(server, reply + size, REPLY_BYTES_MAX - size, 0));
        if (some < 0) {
            return -1;
        }
    }
    return (ssize_t)size;
}

/* Absent on failure, with errno set. */
static struct text exchange(const union address *address, struct text request, struct arena *arena)
{
    char *reply = arena_alloc(arena, REPLY_BYTES_MAX);
    struct timeval patience = {.tv_sec = PATIENCE_S};
    int server = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ssize_t size = -1;

    if (server < 0) {
        return TEXT_ABSENT;
    }
    if (setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        connect(server, &address->any, sizeof *address) == 0 &&
        send(server, request.at, request.size, 0) == (ssize_t)request.size) {
        size = receive_all(server, reply);
    }
    int cause = errno == EAGAIN ? ETIMEDOUT : errno;
    close(server);
    errno = cause;
    return size < 0 ? TEXT_ABSENT : (struct text){reply, (size_t)size};
}

static struct text body_of(struct text reply)
{
    while (reply.at != NULL && text_trim(text_split(&reply, '\n')).size > 0) {
    }
    return json_or_absent(reply);
}

/* Ours is removed after use, so no other name will do. */
static bool names_checkpoint(struct text name)
{
    return text_is_name(name) && text_take(&name, TEXT(CHECKPOINT_PREFIX));
}

const char *checkpoint_request(const struct config *config, struct arena *arena,
                               struct error *error)
{
    struct buffer address = {0};

    address_write(&address, &config->api.http.address);
    const char *server = buffer_move(&address, arena).at;
    struct text reply = exchange(&config->api.http.address, request_of(config, arena), arena);
    if (reply.at == NULL) {
        error_set(error,
                  "the store is in use, and no server answers at %s: %s. Give --listen as "
                  "the server has it.",
                  server, strerror(errno));
        return NULL;
    }
    struct text body = body_of(reply), name = json_member_text(body, "name", arena);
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
