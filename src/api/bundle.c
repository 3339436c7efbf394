#include "api/bundle.h"

#include "api/routes.h"
#include "base/json_writer.h"

#define CALLS_MAX         1000
#define REPLY_BYTES_MAX   (16 * MIB)
#define REPLY_BYTES_USUAL 512

struct part {
    struct text method, path, body;
    struct call call;
    struct buffer reply;
};

struct bundle {
    VECTOR_OF(struct part) parts;
    struct call *whole;
    size_t unfinished;
    size_t request_bytes, reply_bytes;
    bool overloaded;
};

static const struct field part_fields[] = {
    INPUT(struct part, method, "method", TEXT, REQUIRED, "", .max = 16),
    INPUT(struct part, path, "path", TEXT, REQUIRED, "", .max = HTTP_HEAD_BYTES_MAX),
    INPUT(struct part, body, "body", JSON, OPTIONAL, "", .max = INT64_MAX),
};

static const struct shape part_shape = {SHAPE(struct part, part_fields)};

static const struct field bundle_fields[] = {
    INPUT(struct bundle, parts, "requests", OBJECTS, REQUIRED, "", .max = CALLS_MAX,
          .shape = &part_shape),
};

enum outcome bundle_check_room(struct bundle *bundle, size_t held_bytes, struct verdict *verdict)
{
    if (bundle->reply_bytes >= REPLY_BYTES_MAX) {
        verdict->advice = "This call was not made, because the batch's replies had reached 16 MiB. "
                          "Send it in another batch.";
        return OUTCOME_TOO_LARGE;
    }
    /* Its own size is not held against it, or a large one would be refused by an idle server. */
    bundle->overloaded |= held_bytes > HTTP_POOL_BYTES_ORDINARY + bundle->request_bytes;
    return bundle->overloaded ? OUTCOME_OVERLOADED : OUTCOME_OK;
}

void bundle_count_reply(struct bundle *bundle, size_t bytes)
{
    bundle->reply_bytes += bytes;
}

void bundle_finish_one(struct bundle *bundle, size_t rendered_bytes)
{
    struct buffer *out = bundle->whole->out;

    bundle->whole->rendered_bytes += rendered_bytes;
    if (--bundle->unfinished > 0) {
        return;
    }
    buffer_reserve(out, bundle->reply_bytes + bundle->parts.count * 32);
    json_open(out, '{');
    json_open(json_key(out, "responses"), '[');
    for (size_t i = 0; i < bundle->parts.count; i++) {
        struct part *part = &bundle->parts.at[i];
        json_open(out, '{');
        json_count(json_key(out, "status"), outcome_facts[part->call.job.outcome].status);
        json_raw(json_key(out, "body"), buffer_text(&part->reply));
        json_close(out, '}');
        buffer_free(&part->reply);
    }
    json_close(out, ']');
    json_close(out, '}');
    call_finish(bundle->whole, OUTCOME_OK);
}

static void start(struct call *whole)
{
    struct bundle *bundle = whole->input;

    bundle->whole = whole;
    bundle->unfinished = bundle->parts.count + 1; /* The extra one is this function. */
    for (size_t i = 0; i < bundle->parts.count; i++) {
        struct part *part = &bundle->parts.at[i];
        part->reply =
            buffer_over(arena_alloc(&whole->exchange->arena, REPLY_BYTES_USUAL), REPLY_BYTES_USUAL);
        part->call.job.space = whole->job.space;
        part->call.api = whole->api;
        part->call.exchange = whole->exchange;
        part->call.bundle = bundle;
        part->call.key = whole->key;
        part->call.out = &part->reply;
        call_start(&part->call, part->method, part->path, part->body);
    }
    bundle->request_bytes = http_charge(whole->exchange);
    bundle_finish_one(bundle, 0);
}

const struct endpoint api_batch = {{SHAPE(struct bundle, bundle_fields)}, .answer = start};
