#include "cli/import/bulk.h"

#include "base/json_writer.h"
#include "cli/client/reading.h"
#include "cli/client/terminal.h"

#define CALLS_MAX 1000
#define BODY_BYTES_MAX                                                                             \
    (512 * KIB) /* Passed by one entry at most, and under a proxy's usual 1 MiB. */

struct load {
    struct spooled entries[CALLS_MAX];
    size_t count;
    struct arena arena;
};

static bool fill(struct load *load, struct spool *spool)
{
    struct spooled entry;

    while (load->count < CALLS_MAX && load->arena.used_bytes < BODY_BYTES_MAX &&
           spool_next(spool, &entry)) {
        load->entries[load->count++] = (struct spooled){
            entry.row, arena_copy(&load->arena, entry.id), arena_copy(&load->arena, entry.body)};
    }
    return load->count > 0;
}

static void write_batch(struct buffer *out, const struct load *load, const struct bulk *bulk)
{
    json_open(out, '{');
    json_open(json_key(out, "requests"), '[');
    for (size_t i = 0; i < load->count; i++) {
        json_open(out, '{');
        json_string(json_key(out, "method"), text_of(bulk->method));
        json_open(json_key(out, "path"), '"');
        remote_write_path(out, bulk->path, load->entries[i].id);
        json_close(out, '"');
        if (strcmp(bulk->method, "GET") != 0) {
            json_raw(json_key(out, "body"), load->entries[i].body);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

/* Leaves in the load only the calls that were answered 503. */
static int handle_batch(struct text responses, struct load *load, const struct bulk *bulk,
                        struct error *error)
{
    size_t left = 0;

    for (size_t i = 0; i < load->count; i++) {
        struct text response = TEXT_ABSENT;
        json_next_element(&responses, &response);
        struct reply reply = {reading_count(response, "status"), json_member(response, "body")};
        int status = remote_judge(reply, error);
        if (reply.status == 503) {
            load->entries[left++] = load->entries[i];
        } else if (status == EXIT_FAILED || status == EXIT_DENIED) {
            return status;
        } else {
            bulk->apply_report(bulk->context, load->entries[i], reply);
        }
    }
    load->count = left;
    return EXIT_OK;
}

static int send_load(struct remote *remote, struct load *load, const struct bulk *bulk,
                     struct error *error)
{
    for (int attempts = 1; attempts <= REMOTE_ATTEMPTS_MAX; attempts++) {
        struct buffer batch = {0};
        struct reply reply;

        write_batch(&batch, load, bulk);
        int status =
            remote_call(remote, "POST", TEXT("/v1/batch"), buffer_text(&batch), &reply, error);
        buffer_free(&batch);
        if (status == EXIT_OK) {
            status = handle_batch(reading_array(json_member(reply.body, "responses")), load, bulk,
                                  error);
        }
        if (status != EXIT_OK || load->count == 0) {
            return status;
        }
        remote_back_off(attempts);
    }
    return FAIL(EXIT_FAILED, error, "the server is overloaded, or its store does not answer");
}

int bulk_send(struct remote *remote, struct spool *spool, struct bulk bulk, struct error *error)
{
    struct progress progress = {.doing = bulk.doing, .total = spool->count};
    struct load load = {0};
    int status = EXIT_OK;

    spool_rewind(spool);
    while (status == EXIT_OK && fill(&load, spool)) {
        int64_t count = (int64_t)load.count;
        status = send_load(remote, &load, &bulk, error);
        arena_free(&load.arena);
        progress_add(&progress, count);
    }
    progress_clear();
    return status == EXIT_OK && !spool_is_sound(spool, error) ? EXIT_FAILED : status;
}
