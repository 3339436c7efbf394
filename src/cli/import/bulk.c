#include "cli/import/bulk.h"

#include "base/json_writer.h"
#include "cli/client/reply.h"
#include "cli/client/terminal.h"

#define CALLS_MAX 1000

/* A body passes this by one entry at most, and so stays under a proxy's usual 1 MiB. */
#define BODY_BYTES_MAX (512 * KIB)

struct chunk {
    struct spool_entry entries[CALLS_MAX];
    size_t count;
    struct arena arena;
};

static bool fill(struct chunk *chunk, struct spool *spool)
{
    struct spool_entry entry;

    while (chunk->count < CALLS_MAX && chunk->arena.used_bytes < BODY_BYTES_MAX &&
           spool_next(spool, &entry)) {
        chunk->entries[chunk->count++] = (struct spool_entry){
            entry.row, arena_copy(&chunk->arena, entry.id), arena_copy(&chunk->arena, entry.body)};
    }
    return chunk->count > 0;
}

static void write_batch(struct buffer *out, const struct chunk *chunk, const struct bulk *bulk)
{
    json_open(out, '{');
    json_open(json_key(out, "requests"), '[');
    for (size_t i = 0; i < chunk->count; i++) {
        json_open(out, '{');
        json_string(json_key(out, "method"), text_of(bulk->method));
        json_open(json_key(out, "path"), '"');
        remote_write_path(out, bulk->path, chunk->entries[i].id);
        json_close(out, '"');
        if (strcmp(bulk->method, "GET") != 0) {
            json_raw(json_key(out, "body"), chunk->entries[i].body);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

/* Leaves in the chunk only the calls that were answered 503. */
static int handle_batch(struct text responses, struct chunk *chunk, const struct bulk *bulk,
                        struct error *error)
{
    size_t left = 0;

    for (size_t i = 0; i < chunk->count; i++) {
        struct text response = TEXT_ABSENT;
        json_next_element(&responses, &response);
        struct reply reply = {reply_integer(response, "status"), json_member(response, "body")};
        int status = remote_status(reply, error);
        if (reply.status == 503) {
            chunk->entries[left++] = chunk->entries[i];
        } else if (status == EXIT_FAILED || status == EXIT_DENIED) {
            return status;
        } else {
            bulk->on_reply(bulk->context, chunk->entries[i], reply);
        }
    }
    chunk->count = left;
    return EXIT_OK;
}

static int send_chunk(struct remote *remote, struct chunk *chunk, const struct bulk *bulk,
                      struct error *error)
{
    for (int attempts = 1; attempts <= REMOTE_ATTEMPTS_MAX; attempts++) {
        struct buffer batch = {0};
        struct reply reply;

        write_batch(&batch, chunk, bulk);
        int status =
            remote_call(remote, "POST", TEXT("/v1/batch"), buffer_text(&batch), &reply, error);
        buffer_free(&batch);
        if (status == EXIT_OK) {
            status =
                handle_batch(reply_array(json_member(reply.body, "responses")), chunk, bulk, error);
        }
        if (status != EXIT_OK || chunk->count == 0) {
            return status;
        }
        remote_back_off(attempts);
    }
    return FAIL(EXIT_FAILED, error, "the server is overloaded, or its store does not answer");
}

int bulk_send(struct remote *remote, struct spool *spool, struct bulk bulk, struct error *error)
{
    struct progress progress = {.doing = bulk.doing, .total = spool->count};
    struct chunk chunk = {0};
    int status = EXIT_OK;

    spool_rewind(spool);
    while (status == EXIT_OK && fill(&chunk, spool)) {
        int64_t count = (int64_t)chunk.count;
        status = send_chunk(remote, &chunk, &bulk, error);
        arena_free(&chunk.arena);
        progress_add(&progress, count);
    }
    progress_clear();
    return status == EXIT_OK && !spool_is_ok(spool, error) ? EXIT_FAILED : status;
}
