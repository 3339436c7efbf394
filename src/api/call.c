#include "api/call.h"

#include "api/bundle.h"
#include "api/problem.h"
#include "api/routes.h"
#include "base/url.h"
#include "engine/render.h"

const struct field id_fields[1] = {
    {TEXT_INIT("id"), .type = FIELD_ID, .flags = IN_PATH, .size = sizeof(struct text)}};

static struct call *call_of(struct job *job)
{
    return OWNER_OF(job, struct call, job);
}

/* From either thread: the pool, and the replies that are still on their way to it. */
static size_t held_bytes(const struct api *api)
{
    return http_pool_bytes(api->server) +
           atomic_load_explicit(&api->rendered_bytes, memory_order_relaxed);
}

static enum outcome check_room(const struct call *call)
{
    size_t bytes_max = call->endpoint->urgent ? HTTP_POOL_BYTES_URGENT : HTTP_POOL_BYTES_ORDINARY;

    return held_bytes(call->api) <= bytes_max ? OUTCOME_OK : OUTCOME_OVERLOADED;
}

/* Short requests can have long replies, so room at the door proves nothing here. */
static enum outcome decide(struct job *job, struct batch *batch)
{
    struct call *call = call_of(job);

    call->verdict = (struct verdict){0};
    enum outcome outcome =
        call->bundle != NULL
            ? bundle_check_room(call->bundle, held_bytes(call->api), &call->verdict)
            : check_room(call);
    return outcome == OUTCOME_OK ? call->endpoint->decide(call, batch) : outcome;
}

static void describe(struct job *job, struct batch *batch)
{
    struct call *call = call_of(job);

    if (!outcome_is_success(job->outcome)) {
        problem_render(call, job->outcome);
    } else if (call->endpoint->render != NULL) {
        call->endpoint->render(call, batch);
    } else {
        render_record(call->out, call->verdict.record, batch->space, batch->txn.now_ms);
    }
    if (call->bundle != NULL) {
        bundle_count_reply(call->bundle, call->out->size);
    }
    if (call->out->on_heap) {
        call->rendered_bytes = call->out->size;
        atomic_fetch_add(&call->api->rendered_bytes, call->rendered_bytes);
    }
}

static enum outcome admit(struct call *call, const struct route *route)
{
    call->role = route->role;
    if (!access_allows_role(call->key, route->role)) {
        call->verdict.advice = route->role == ROLE_ADMIN
                                   ? "This call needs a key with the role admin."
                                   : "This call needs a key with the role write.";
        return OUTCOME_FORBIDDEN;
    }
    if (call->bundle != NULL && route->endpoint->answer != NULL) {
        return verdict_invalid(&call->verdict, "path", "cannot be called within a batch");
    }
    if (call->bundle != NULL) {
        return OUTCOME_OK; /* The whole was let in. */
    }
    return call->exchange->over_limit && !route->endpoint->urgent ? OUTCOME_OVERLOADED
                                                                  : check_room(call);
}

static enum outcome decode(struct call *call, struct raw_fields *raw)
{
    struct decoded decoded;

    if (call->endpoint->shape.fields == NULL) {
        return OUTCOME_OK; /* Probes and scrapers add what parameters they like. */
    }
    if (call->endpoint->path_only) {
        raw->query = raw->body = TEXT_ABSENT;
    }
    if (call->endpoint->needs_body && text_trim(raw->body).size == 0) {
        return verdict_invalid(&call->verdict, "body", "is empty: send a JSON object");
    }
    if (!request_decode(&call->endpoint->shape, raw, &call->exchange->arena, &decoded)) {
        const char *field = decoded.field ? decoded.field : "body";
        return verdict_invalid(&call->verdict, field, decoded.advice);
    }
    call->input = decoded.input;
    call->fingerprint = decoded.fingerprint;
    return call->endpoint->prepare ? call->endpoint->prepare(call) : OUTCOME_OK;
}

static enum outcome find_route(struct call *call, struct text method, struct text path,
                               const struct route **route, struct raw_fields *raw)
{
    *route = routes_find(method, path, raw->path_values);
    call->endpoint = *route ? (*route)->endpoint : NULL;
    if (*route != NULL && (*route)->role == ROLE_NONE) {
        return OUTCOME_OK;
    }
    enum outcome outcome = call->bundle ? OUTCOME_OK : api_identify(call);
    if (outcome != OUTCOME_OK || *route != NULL) {
        return outcome;
    }
    struct text allowed = routes_methods(path, &call->exchange->arena);
    if (allowed.size == 0) {
        call->verdict.advice = "There is no such path. See /openapi.json; an id with a slash in it "
                               "must be percent-encoded.";
        return OUTCOME_NOT_FOUND;
    }
    if (call->bundle == NULL) {
        call->exchange->extra_headers =
            arena_format(&call->exchange->arena, "Allow: %.*s\r\n", TEXT_ARGS(allowed));
    }
    return OUTCOME_METHOD_NOT_ALLOWED;
}

void call_start(struct call *call, struct text method, struct text target, struct text body)
{
    struct raw_fields raw = {.body = body};
    const struct route *route;
    struct text path;

    method = text_equal(method, TEXT("HEAD")) ? TEXT("GET") : method;
    raw.in_query = text_equal(method, TEXT("GET"));
    url_split(target, &path, &raw.query);
    enum outcome outcome = find_route(call, method, path, &route, &raw);
    if (outcome == OUTCOME_OK) {
        outcome = admit(call, route);
    }
    if (outcome == OUTCOME_OK) {
        outcome = decode(call, &raw);
    }
    if (outcome != OUTCOME_OK) {
        call_refuse(call, outcome);
    } else if (call->endpoint->answer != NULL) {
        call->endpoint->answer(call);
    } else {
        /* Calls that came in an order must be decided in it. */
        call->job.urgent = call->endpoint->urgent && !call->bundle && !call->exchange->pipelined;
        call->job.mailbox = &call->api->mailbox;
        call->job.decide = decide;
        call->job.describe = describe;
        http_charge(call->exchange); /* For what was decoded. */
        list_append(&call->api->jobs, &call->job.link);
    }
}

void call_finish(struct call *call, enum outcome outcome)
{
    struct exchange *exchange = call->exchange;

    call->job.outcome = outcome;
    if (call->endpoint == NULL || call->endpoint->answer == NULL || !outcome_is_success(outcome)) {
        call->api->outcome_counts[outcome]++;
    }
    if (call->bundle != NULL) {
        bundle_finish_one(call->bundle, call->rendered_bytes);
        return;
    }
    if (call->rendered_bytes > 0) {
        atomic_fetch_sub(&call->api->rendered_bytes, call->rendered_bytes); /* The pool's now. */
    }
    exchange->status = outcome_facts[outcome].status;
    if (call->endpoint != NULL && call->endpoint->finalize != NULL) {
        call->endpoint->finalize(call, outcome);
    }
    if (exchange->content_type == NULL) {
        exchange->content_type =
            outcome_is_success(outcome) ? "application/json" : "application/problem+json";
        buffer_add_byte(&exchange->reply, '\n');
    }
    problem_add_headers(exchange);
    http_reply(exchange);
}

void call_refuse(struct call *call, enum outcome outcome)
{
    call->out->size = 0;
    problem_render(call, outcome);
    call_finish(call, outcome);
}

void call_resume(struct job *job)
{
    struct call *call = call_of(job);

    if (job->outcome == OUTCOME_STORE_UNAVAILABLE) {
        call->verdict = (struct verdict){0};
        call_refuse(call, job->outcome);
    } else {
        call_finish(call, job->outcome);
    }
}

enum outcome call_wait(struct call *call, int64_t wait_ms)
{
    if (wait_ms > 0 && call->bundle != NULL) {
        return verdict_invalid(&call->verdict, "wait", "cannot be used within a batch");
    }
    call->job.wait_ms = number_or(wait_ms, 0);
    call->is_long_poll = wait_ms > 0;
    return OUTCOME_OK;
}

enum outcome call_read(struct call *call, struct batch *batch, const struct kind *kind)
{
    struct record *record = record_open(&batch->txn, kind, *(const struct text *)call->input);

    return record_found(&batch->txn, record, &call->verdict);
}

enum outcome call_list(struct call *call, struct batch *batch)
{
    struct listing_query *query = call->input;

    query->limit = number_or(query->limit, LIST_LIMIT_DEFAULT);
    return call->endpoint->list(batch, query, &call->listing);
}

static void render_cursor(struct buffer *out, struct text cursor)
{
    if (cursor.at == NULL) {
        json_raw(out, TEXT_ABSENT);
        return;
    }
    json_open(out, '"');
    for (size_t i = 0; i < cursor.size; i++) {
        buffer_format(out, "%02x", (unsigned char)cursor.at[i]);
    }
    json_close(out, '"');
}

void call_render_listing(struct call *call, struct batch *batch)
{
    const struct listing *listing = &call->listing;
    struct buffer *out = call->out;

    json_open(out, '{');
    json_open(json_key(out, call->endpoint->plural), '[');
    for (size_t i = 0; i < listing->records.count; i++) {
        render_record(out, listing->records.at[i], batch->space, batch->txn.now_ms);
    }
    json_close(out, ']');
    render_cursor(json_key(out, "next"), listing->next);
    json_close(out, '}');
}
