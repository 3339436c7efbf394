/* /v1/subscriptions/{name}/pull, /ack, /nack and /extend. A receipt is "SEQUENCE-LEASE". */
#include "api/routes.h"
#include "base/duration.h"
#include "core/txn/limits.h"
#include "engine/pull.h"
#include "engine/render.h"

#define LEASE_MS_DEFAULT (30 * SECOND_MS)

struct work {
    struct text name;
    int64_t limit, wait_ms, lease_ms, delay_ms;
    VECTOR_OF(struct text) receipts;
    struct text error;

    struct attempt *attempts; /* One for each receipt. */
    delivery_vector deliveries;
};

#define NAME_FIELD INPUT(struct work, name, "name", ID, IN_PATH, "")
#define LEASE_FIELD                                                                                \
    INPUT(struct work, lease_ms, "lease", DURATION, OPTIONAL, "", .min = 1, .max = LEASE_MS_MAX)
#define RECEIPTS_FIELD                                                                             \
    INPUT(struct work, receipts, "receipts", IDS, REQUIRED, "", .max = LIST_LIMIT_MAX)

static enum outcome open_for_work(struct call *call, struct batch *batch,
                                  struct subscription **subscription)
{
    const struct work *work = call->input;
    enum outcome outcome = delivery_queue_open(batch, work->name, subscription, &call->verdict);

    return outcome == OUTCOME_OK && (*subscription)->target.at != NULL ? OUTCOME_PUSH_SUBSCRIPTION
                                                                       : outcome;
}

static const struct field pull_fields[] = {
    NAME_FIELD,
    INPUT(struct work, limit, "limit", INTEGER, OPTIONAL, "", .min = 1, .max = LIST_LIMIT_MAX),
    INPUT(struct work, wait_ms, "wait", DURATION, OPTIONAL, "", .max = WAIT_MS_MAX),
    LEASE_FIELD,
};

static enum outcome prepare_pull(struct call *call)
{
    return call_wait(call, ((const struct work *)call->input)->wait_ms);
}

static enum outcome pull(struct call *call, struct batch *batch)
{
    struct work *work = call->input;
    struct pull pull = {number_or(work->limit, LIST_LIMIT_DEFAULT),
                        number_or(work->lease_ms, LEASE_MS_DEFAULT), .risky_max = WINDOW_MAX};
    struct subscription *subscription;
    enum outcome outcome = open_for_work(call, batch, &subscription);

    /* What is leased to a worker that has left would wait out the lease, and lose an attempt. */
    if (outcome == OUTCOME_OK && !atomic_load(&call->job.abandoned)) {
        outcome = pull_events(batch, subscription, pull, &work->deliveries);
        call->job.recheck_ms = pull_recheck_ms(batch, subscription);
    }
    return outcome;
}

static void render_deliveries(struct call *call, struct batch *batch)
{
    const struct work *work = call->input;
    struct buffer *out = call->out;

    json_open(out, '{');
    json_open(json_key(out, "deliveries"), '[');
    for (size_t i = 0; i < work->deliveries.count; i++) {
        const struct delivery *delivery = &work->deliveries.at[i];
        json_open(out, '{');
        json_open(json_key(out, "receipt"), '"');
        buffer_add_integer(out, delivery->event.sequence);
        buffer_add_byte(out, '-');
        buffer_add_integer(out, delivery->lease);
        json_close(out, '"');
        json_count(json_key(out, "attempt"), delivery->attempt);
        render_event(json_key(out, "event"), &delivery->event, batch->space);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

const struct endpoint api_worker_pull = {{SHAPE(struct work, pull_fields)},
                                         .prepare = prepare_pull,
                                         .decide = pull,
                                         .render = render_deliveries};

/* Anything that is not a receipt of ours is stale, like one whose lease has ended. */
static enum outcome read_receipts(struct call *call)
{
    struct work *work = call->input;

    work->attempts = ARENA_NEW(&call->exchange->arena, struct attempt, work->receipts.count);
    for (size_t i = 0; i < work->receipts.count; i++) {
        struct attempt *attempt = &work->attempts[i];
        struct text lease = work->receipts.at[i];
        if (text_to_integer(text_split(&lease, '-'), &attempt->sequence)) {
            text_to_integer(lease, &attempt->lease);
        }
    }
    return OUTCOME_OK;
}

static void render_stale(struct call *call, struct batch *batch)
{
    const struct work *work = call->input;

    (void)batch;
    json_open(call->out, '{');
    json_open(json_key(call->out, "stale"), '[');
    for (size_t i = 0; i < work->receipts.count; i++) {
        if (work->attempts[i].stale) {
            json_string(call->out, work->receipts.at[i]);
        }
    }
    json_close(call->out, ']');
    json_close(call->out, '}');
}

static enum outcome report(struct call *call, struct batch *batch, enum attempt_result result)
{
    struct work *work = call->input;
    struct subscription *subscription;
    enum outcome outcome = open_for_work(call, batch, &subscription);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    for (size_t i = 0; i < work->receipts.count; i++) {
        work->attempts[i].result = result;
        work->attempts[i].delay_ms = work->delay_ms;
        work->attempts[i].error = text_or(work->error, TEXT("the worker sent a nack"));
    }
    delivery_queue_report(batch, subscription, work->attempts, work->receipts.count);
    return OUTCOME_OK;
}

static enum outcome ack(struct call *call, struct batch *batch)
{
    return report(call, batch, ATTEMPT_DELIVERED);
}

static enum outcome nack(struct call *call, struct batch *batch)
{
    return report(call, batch, ATTEMPT_REJECTED);
}

static enum outcome extend(struct call *call, struct batch *batch)
{
    struct work *work = call->input;
    struct subscription *subscription;
    enum outcome outcome = open_for_work(call, batch, &subscription);

    for (size_t i = 0; outcome == OUTCOME_OK && i < work->receipts.count; i++) {
        subscription_extend(&batch->txn, subscription, &work->attempts[i],
                            number_or(work->lease_ms, LEASE_MS_DEFAULT));
    }
    return outcome;
}

static const struct field ack_fields[] = {NAME_FIELD, RECEIPTS_FIELD};
static const struct field extend_fields[] = {NAME_FIELD, RECEIPTS_FIELD, LEASE_FIELD};
static const struct field nack_fields[] = {
    NAME_FIELD,
    RECEIPTS_FIELD,
    INPUT(struct work, delay_ms, "delay", DURATION, OPTIONAL, "", .max = DURATION_MS_MAX),
    INPUT(struct work, error, "error", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
};

#define RECEIPT_ENDPOINT(fields, rule)                                                             \
    {                                                                                              \
        {SHAPE(struct work, fields)}, .prepare = read_receipts, .decide = (rule),                  \
                                      .render = render_stale, .urgent = true                       \
    }

const struct endpoint api_worker_ack = RECEIPT_ENDPOINT(ack_fields, ack);
const struct endpoint api_worker_nack = RECEIPT_ENDPOINT(nack_fields, nack);
const struct endpoint api_worker_extend = RECEIPT_ENDPOINT(extend_fields, extend);
